// The readers that the Windows build brings, on damaged input. They need nothing of Windows.
#include "formats/msf.h"
#include "formats/windows_pdb_id.h"
#include "support/caps.h"
#include "support/json_oracle.h"
#include "support/property.h"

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

static void damaged_json_reads_as_jansson_reads_it(void **state)
{
    (void)state;
    const char *text = strchr(sample, '{');
    struct prng prng = prng_seeded(21);
    size_t valid = 0;
    for (int round = 0; round < 50000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, text, strlen(text), &size);
        valid += json_check(span_of(copy, size));
    }
    assert_true(valid > 100);
}

static bool parses_repeated(const char *first, const char *second, int count)
{
    AUTO_BUFFER struct buffer text = {0};
    for (int i = 0; i < 2 * count; i++)
        buffer_string(&text, i < count ? first : second);
    AUTO_JSON struct json_value *root = json_parse(buffer_span(&text), NULL);
    return root != NULL;
}

static void deep_json_is_refused_quickly(void **state)
{
    (void)state;
    assert_true(parses_repeated("[\"\\\"[\",", "\"]]\"]", 1));
    assert_true(parses_repeated("[", "]", 2048));
    assert_false(parses_repeated("[", "]", 2049));
    assert_false(parses_repeated("[", "]", 1000000));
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
    const struct CMUnitTest tests[] = {cmocka_unit_test(json_is_read),
                                       cmocka_unit_test(damaged_json_reads_as_jansson_reads_it),
                                       capped_unit_test(deep_json_is_refused_quickly),
                                       cmocka_unit_test(a_pdb_gives_its_guid_or_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
