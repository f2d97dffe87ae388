// The small encodings. Whole images need a compiler, so the end-to-end tests have those.
#include "base/table.h"
#include "formats/bundle.h"
#include "formats/il_map.h"
#include "formats/inflate.h"
#include "formats/names.h"
#include "formats/native_format.h"
#include "formats/signature.h"
#include "support/property.h"
#include "support/unit.h"

#define BYTES(...) span_of((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void compressed_integers_follow_the_standard(void **state)
{
    (void)state;
    struct cursor numbers = cursor_of(BYTES(0x7f, 0xae, 0x57, 0xdf, 0xff, 0xff, 0xff, 0x7b, 0x80,
                                            0x01, 0xc0, 0x00, 0x00, 0x01, 0x80, 0x80, 0xe0));
    assert_int_equal(cursor_compressed(&numbers), 0x7f);
    assert_int_equal(cursor_compressed(&numbers), 0x2e57);
    assert_int_equal(cursor_compressed(&numbers), 0x1fffffff);
    assert_int_equal(cursor_signed_compressed(&numbers), -3);
    assert_int_equal(cursor_signed_compressed(&numbers), -8192);
    assert_int_equal(cursor_signed_compressed(&numbers), -268435456);
    assert_int_equal(cursor_signed_compressed(&numbers), 64);
    assert_false(numbers.failed);
    cursor_compressed(&numbers);
    assert_true(numbers.failed);
}

static void check_parameters(struct span signature, const char *expected)
{
    AUTO_BUFFER struct buffer name = {0};
    name_parameters(signature, NO_SIGNATURE_CLASSES, &name);
    assert_string_equal(name.data, expected);
}

static void dynamic_signatures_need_no_metadata(void **state)
{
    (void)state;
    check_parameters(BYTES(0, 0, ELEMENT_VOID), "()");
    check_parameters(BYTES(0, 3, ELEMENT_I4, ELEMENT_BYREF, ELEMENT_R8, ELEMENT_VECTOR,
                           ELEMENT_STRING, ELEMENT_ARRAY, ELEMENT_U1, 2, 0, 2, 0, 0),
                     "(ref double, string[], byte[,])");
    check_parameters(BYTES(0, 3, ELEMENT_INTERNAL, 1, 2, 3, 4, 5, 6, 7, 8, ELEMENT_GENERIC_INSTANCE,
                           ELEMENT_INTERNAL, 1, 2, 3, 4, 5, 6, 7, 8, 1, ELEMENT_I4, ELEMENT_CLASS,
                           0x09, ELEMENT_POINTER, ELEMENT_VOID),
                     "(?<int>, ?, void*)");
}

static void deep_signatures_are_refused(void **state)
{
    (void)state;
    static uint8_t bytes[100000];
    memset(bytes, ELEMENT_VECTOR, sizeof bytes);
    memcpy(bytes, (uint8_t[]){0, 1, ELEMENT_VOID}, 3);
    struct cursor type = cursor_at(span_of(bytes, sizeof bytes), 3);
    signature_skip_type(&type);
    assert_true(type.failed);
    AUTO_BUFFER struct buffer name = {0};
    name_parameters(span_of(bytes, sizeof bytes), NO_SIGNATURE_CLASSES, &name);
    assert_in_range(name.size, 3, 200);
}

static void gaps_in_a_map_take_the_nearest_statement(void **state)
{
    (void)state;
    struct il_map_entry map[] = {{0, IL_MAP_PROLOG},  {4, IL_MAP_NO_MAPPING}, {8, 6},  {8, 9},
                                 {20, IL_MAP_EPILOG}, {30, IL_MAP_PROLOG},    {34, 17}};
    il_map_fill_gaps(map, COUNT_OF(map));
    const struct il_map_entry expected[] = {{0, 0}, {7, 0}, {8, 9}, {29, 9}, {30, 17}, {99, 17}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(il_map_find(map, COUNT_OF(map), expected[i].native_offset)->il_offset,
                         expected[i].il_offset);
    assert_null(il_map_find(NULL, 0, 0));
}

static void random_bytes_are_read_safely(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(1);
    AUTO_ARRAY struct il_map_entry *map = NULL;
    for (int round = 0; round < 20000; round++) {
        size_t size = 1 + prng_below(&prng, 48);
        AUTO_FREE uint8_t *data = xcalloc(size, 1);
        for (size_t i = 0; i < size; i++)
            data[i] = (uint8_t)prng_below(&prng, round % 2 ? 0x24 : 256);
        struct span bytes = span_of(data, size);

        AUTO_BUFFER struct buffer name = {0};
        name_parameters(bytes, NO_SIGNATURE_CLASSES, &name);
        assert_true(name.data[0] == '(' && name.data[name.size - 1] == ')');

        il_map_decode(bytes, round % 3, &map);
        il_map_fill_gaps(map, arrlenu(map));
        array_each (entry, map)
            assert_true(entry->il_offset >= 0);

        struct native_array array = native_array_of(bytes);
        assert_true(native_array_get(&array, array.count).failed);
        native_array_get(&array, (uint32_t)prng_below(&prng, array.count));
        struct native_hashtable table = native_hashtable_of(bytes);
        size_t entries = 0;
        for (struct cursor element; native_hashtable_next(&table, &element);)
            assert_true(++entries <= size);
    }
}

// A deflate stream of one stored block.
#define DEFLATED_HI 0x01, 0x02, 0x00, 0xfd, 0xff, 'h', 'i'

static void inflating_insists_on_the_stated_size(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer out = {0};
    assert_false(inflate_exactly(BYTES(DEFLATED_HI), 1, &out, NULL));
    assert_false(inflate_exactly(BYTES(DEFLATED_HI), INT32_MAX, &out, NULL));
    assert_true(out.capacity < 1 << 22);
    assert_true(inflate_exactly(BYTES(DEFLATED_HI), 2, &out, NULL));
    assert_string_equal(out.data, "hi");
}

static void write_bundle(struct buffer *file)
{
    struct span marker = BYTES(0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
                               0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
                               0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae);
    buffer_u64(file, 47); // where the manifest starts
    buffer_append(file, marker.data, marker.size);
    buffer_append(file, (uint8_t[]){DEFLATED_HI}, 7);
    buffer_append(file, (uint32_t[]){6, 0, 2}, 12);
    buffer_append(file, (uint8_t[41]){0}, 41);
    buffer_append(file, (uint64_t[]){45, 2, 0}, 24);
    buffer_string(file, "\001\005a.dll");
    buffer_append(file, (uint64_t[]){40, 2, 7}, 24);
    buffer_string(file, "\001\005b.dll");
}

// The count of entries that read as "hi".
static int read_bundle(struct span bytes)
{
    CLEANUP(bundle_deinit) struct bundle bundle;
    bundle_init(&bundle, bytes, NULL);
    int count = 0;
    for (const char *const *name = (const char *[]){"A.dll", "b.dll", NULL}; *name; name++) {
        const struct bundle_entry *entry = bundle_find(&bundle, *name);
        AUTO_BUFFER struct buffer storage = {0};
        struct span contents;
        count += entry && bundle_find_offset(&bundle, entry->offset) &&
                 bundle_read(entry, &storage, &contents, NULL) &&
                 span_equal(contents, span_of_string("hi"));
    }
    return count;
}

static void damaged_bundles_are_read_safely(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer file = {0};
    write_bundle(&file);
    assert_int_equal(read_bundle(buffer_span(&file)), 2);
    struct prng prng = prng_seeded(3);
    int whole = 0;
    for (int round = 0; round < 5000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, file.data, file.size, &size);
        whole += read_bundle(span_of(copy, size)) == 2;
    }
    assert_in_range(whole, 1, 2500);
}

static void entries_of_a_bundle_cannot_share_their_bytes(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer file = {0};
    write_bundle(&file);
    size_t entry_size = 24 + strlen("\001\005a.dll");
    for (size_t entry = 1; entry <= 2; entry++)
        memcpy(file.data + file.size - entry * entry_size, (uint64_t[]){0, 2, file.size}, 24);
    struct bundle bundle;
    assert_false(bundle_init(&bundle, buffer_span(&file), NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_integers_follow_the_standard),
        cmocka_unit_test(dynamic_signatures_need_no_metadata),
        cmocka_unit_test(deep_signatures_are_refused),
        cmocka_unit_test(gaps_in_a_map_take_the_nearest_statement),
        cmocka_unit_test(random_bytes_are_read_safely),
        cmocka_unit_test(inflating_insists_on_the_stated_size),
        cmocka_unit_test(damaged_bundles_are_read_safely),
        cmocka_unit_test(entries_of_a_bundle_cannot_share_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
