// The readers that the Windows build brings, on damaged input. They need nothing of Windows.
#include "formats/json_windows.c" // NOLINT(bugprone-suspicious-include)
#include "formats/msf.h"
#include "formats/windows_pdb_id.h"
#include "support/property.h"
#include "support/unit.h"

static const char sample[] = "\xef\xbb\xbf{\"a\\\\b\": [1, -9007199254740993, 1.5, true, {}, [[]]],"
                             " \"text\": \"\\u00e9\\ud83d\\ude00\\n\\/\\\"z\"}";

static void json_is_read(void **state)
{
    (void)state;
    AUTO_JSON struct json_value *root = json_parse(span_of_string(sample), NULL);
    const struct json_value *list = json_member(root, "a\\b");
    int64_t number;
    bool truth;
    assert_int_equal(json_item_count(list), 6);
    assert_true(json_as_integer(json_item(list, 1), &number) && number == -9007199254740993);
    assert_false(json_as_integer(json_item(list, 2), &number));
    assert_true(json_as_bool(json_item(list, 3), &truth) && truth);
    assert_string_equal(json_member_text(root, "text"), "é😀\n/\"z");
    assert_null(json_parse(span_of_string("{\"a\": [1"), NULL));
    assert_null(json_parse(span_of_string("{} {}"), NULL));
}

static void visit_all(void *bytes, const char *key, const struct json_value *value)
{
    *(size_t *)bytes += strlen(key) + (json_as_text(value) ? strlen(json_as_text(value)) : 0);
    for (size_t i = 0; i < json_item_count(value); i++)
        visit_all(bytes, "", json_item(value, i));
    json_each_member(value, visit_all, bytes);
}

static void damaged_json_holds_no_more_text_than_it_had(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(21);
    size_t parsed = 0;
    for (int round = 0; round < 100000; round++) {
        size_t size, bytes = 0;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, sample, sizeof sample - 1, &size);
        AUTO_JSON struct json_value *root = json_parse(span_of(copy, size), NULL);
        visit_all(&bytes, "", root);
        assert_true(bytes <= size);
        parsed += root != NULL;
    }
    assert_true(parsed > 100);
}

static void a_pdb_gives_its_guid_or_an_error(void **state)
{
    (void)state;
    static const char info[] = "head of the 0123456789abcdef";
    struct buffer streams[2] = {0}, file AUTO_BUFFER = {0};
    memset(buffer_extend(&streams[0], 5000), 1, 5000);
    buffer_string(&streams[1], info);
    assert_true(msf_write(streams, COUNT_OF(streams), &file, NULL));
    buffer_deinit(&streams[0]);
    buffer_deinit(&streams[1]);
    uint8_t guid[PE_GUID_SIZE];
    assert_true(windows_pdb_read_guid(buffer_span(&file), guid, NULL));
    assert_memory_equal(guid, "0123456789abcdef", sizeof guid);

    struct prng prng = prng_seeded(22);
    for (int round = 0; round < 5000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, file.data, file.size, &size);
        mutate_bytes(&prng, copy, min_u64(size, 56));
        struct error error = {""};
        assert_true(windows_pdb_read_guid(span_of(copy, size), guid, &error) || *error.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_read),
        cmocka_unit_test(damaged_json_holds_no_more_text_than_it_had),
        cmocka_unit_test(a_pdb_gives_its_guid_or_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
