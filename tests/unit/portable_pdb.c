#include "support/exercise_pdb.h"
#include "support/property.h"
#include "support/unit.h"

enum {
    POINT_COUNT = 40,
    METHOD = 0x06000001
};

static const char source_link[] = "{\"documents\": {\"/_/*\": \"https://example.test/*\"}}";

static void put_sized(struct buffer *out, uint32_t value, int size)
{
    value |= size == 1 ? 0 : size == 2 ? 0x8000 : 0xc0000000;
    while (size--)
        buffer_u8(out, (uint8_t)(value >> 8 * size));
}

static void put_unsigned(struct buffer *out, uint32_t value)
{
    put_sized(out, value, value < 0x80 ? 1 : value < 0x4000 ? 2 : 4);
}

static void put_signed(struct buffer *out, int32_t value)
{
    int size = value >= -0x40 && value < 0x40 ? 1 : value >= -0x2000 && value < 0x2000 ? 2 : 4;
    uint32_t mask = size == 1 ? 0x7f : size == 2 ? 0x3fff : 0x1fffffff;
    put_sized(out, ((uint32_t)value << 1 & mask) | (value < 0), size);
}

static uint32_t random_size(struct prng *prng, unsigned most_bits)
{
    return 1 + (uint32_t)prng_below(prng, (uint64_t)1 << prng_below(prng, most_bits));
}

static void make_points(struct prng *prng, struct sequence_point *points)
{
    for (uint32_t i = 0, offset = 0; i < POINT_COUNT; i++, offset += random_size(prng, 20)) {
        struct sequence_point *point = &points[i];
        *point = (struct sequence_point){offset, 1 + (uint32_t)prng_below(prng, 2)};
        point->hidden = prng_below(prng, 4) == 0;
        if (point->hidden)
            continue;
        point->start_line = random_size(prng, 23);
        point->end_line = point->start_line + (uint32_t)prng_below(prng, 3);
        point->start_column = random_size(prng, 15);
        point->end_column = random_size(prng, 15);
        if (point->end_line == point->start_line)
            point->end_column += point->start_column;
    }
}

static void encode_points(const struct sequence_point *points, struct buffer *out)
{
    put_unsigned(out, 0);
    put_unsigned(out, points[0].document);
    const struct sequence_point *visible = NULL;
    for (const struct sequence_point *point = points; point < points + POINT_COUNT; point++) {
        if (point > points && point->document != point[-1].document) {
            put_unsigned(out, 0);
            put_unsigned(out, point->document);
        }
        put_unsigned(out, point->il_offset - (point > points ? point[-1].il_offset : 0));
        put_unsigned(out, point->end_line - point->start_line);
        if (point->end_line == point->start_line)
            put_unsigned(out, point->end_column - point->start_column);
        else
            put_signed(out, (int32_t)(point->end_column - point->start_column));
        if (point->hidden)
            continue;
        if (visible) {
            put_signed(out, (int32_t)(point->start_line - visible->start_line));
            put_signed(out, (int32_t)(point->start_column - visible->start_column));
        } else {
            put_unsigned(out, point->start_line);
            put_unsigned(out, point->start_column);
        }
        visible = point;
    }
}

static uint16_t add_blob(struct buffer *heap, struct span bytes)
{
    uint16_t offset = (uint16_t)heap->size;
    put_unsigned(heap, (uint32_t)bytes.size);
    buffer_append(heap, bytes.data, bytes.size);
    return offset;
}

// Two documents, one method, Source Link, and the embedded source of the first document.
static void write_tables(const struct sequence_point *points, struct buffer *tables,
                         struct buffer *blobs)
{
    buffer_u64(tables, 0x0100000200000000);
    buffer_u64(tables,
               1ULL << TABLE_DOCUMENT | 1ULL << TABLE_METHOD_DEBUG | 1ULL << TABLE_CUSTOM_DEBUG);
    buffer_u64(tables, 1ULL << TABLE_CUSTOM_DEBUG);
    buffer_u32(tables, 2);
    buffer_u32(tables, 1);
    buffer_u32(tables, 2);
    buffer_u8(blobs, 0);
    uint8_t name[] = {'/', 0, (uint8_t)add_blob(blobs, span_of_string("_")), 0};
    name[3] = (uint8_t)add_blob(blobs, span_of_string("A b.cs"));
    AUTO_BUFFER struct buffer encoded = {0};
    encode_points(points, &encoded);
    uint16_t name_blob = add_blob(blobs, span_of(name, sizeof name));
    uint16_t hash_blob = add_blob(blobs, span_of_string("twenty bytes of hash"));
    uint16_t points_blob = add_blob(blobs, buffer_span(&encoded));
    uint16_t link_blob = add_blob(blobs, span_of_string(source_link));
    uint16_t source_blob = add_blob(blobs, span_of("\0\0\0\0a\r\nb", 8));
    const uint16_t rows[] = {name_blob, 0,           hash_blob, 0,           0,          0,
                             0,         0,           0,         points_blob, 1 << 5 | 7, 1,
                             link_blob, 1 << 5 | 22, 2,         source_blob};
    buffer_append(tables, rows, sizeof rows);
}

static void write_pdb(const struct sequence_point *points, struct buffer *out)
{
    static const char names[][8] = {"#Pdb", "#~", "#Blob", "#GUID"};
    struct buffer streams[COUNT_OF(names)] = {0};
    buffer_string(&streams[0], "an ID of twenty byte");
    buffer_u32(&streams[0], 0);
    buffer_u64(&streams[0], 0);
    write_tables(points, &streams[1], &streams[2]);
    buffer_string(&streams[3], "\x56\x05\x11\xcc\x91\xa0\x38\x4d\x9f\xec\x25\xab\x9a\x35\x1a\x6a"
                               "\x1b\x57\x8a\x0e\x26\x69\x6e\x46\xb4\xad\x8a\xb0\x46\x11\xf5\xfe");
    buffer_append(out, "BSJB\1\0\1\0\0\0\0\0\14\0\0\0PDB v1.0\0\0\0\0\0\0\4\0", 32);
    uint32_t offset = 32 + 4 * 16 - 4;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buffer_align(&streams[i], 4);
        buffer_u32(out, offset);
        buffer_u32(out, (uint32_t)streams[i].size);
        buffer_append(out, names[i], align_up(strlen(names[i]) + 1, 4));
        offset += (uint32_t)streams[i].size;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buffer_append(out, streams[i].data, streams[i].size);
        buffer_deinit(&streams[i]);
    }
}

static void sequence_points_survive_encoding(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(1);
    for (int round = 0; round < 500; round++) {
        struct sequence_point written[POINT_COUNT], read;
        make_points(&prng, written);
        AUTO_BUFFER struct buffer bytes = {0};
        write_pdb(written, &bytes);
        struct portable_pdb pdb;
        assert_true(portable_pdb_init(&pdb, buffer_span(&bytes), NULL));
        struct sequence_points points = portable_pdb_sequence_points(&pdb, METHOD);
        for (const struct sequence_point *point = written; point < written + POINT_COUNT; point++) {
            assert_true(sequence_points_next(&points, &read));
            assert_int_equal(read.il_offset, point->il_offset);
            assert_int_equal(read.document, point->document);
            assert_int_equal(read.hidden, point->hidden);
            assert_int_equal(read.start_line, point->start_line);
            assert_int_equal(read.end_line, point->end_line);
            assert_int_equal(read.start_column, point->start_column);
            assert_int_equal(read.end_column, point->end_column);
        }
        assert_false(sequence_points_next(&points, &read));
        assert_false(points.cursor.failed);
    }
}

static void documents_are_read(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(2);
    struct sequence_point points[POINT_COUNT];
    make_points(&prng, points);
    AUTO_BUFFER struct buffer bytes = {0};
    write_pdb(points, &bytes);
    struct portable_pdb pdb;
    assert_true(portable_pdb_init(&pdb, buffer_span(&bytes), NULL));

    AUTO_BUFFER struct buffer text = {0};
    assert_true(portable_pdb_document_name(&pdb, 1, &text));
    assert_true(portable_pdb_source(&pdb, 1, &text, NULL));
    assert_string_equal(buffer_text(&text), "/_/A b.csa\r\nb");
    AUTO_BUFFER struct buffer hash = {0};
    portable_pdb_document_hash(&pdb, 1, &hash);
    assert_memory_equal(buffer_text(&hash), "SHA1:", 5);
    assert_true(span_equal(portable_pdb_source_link(&pdb), span_of_string(source_link)));
    assert_false(portable_pdb_has_source(&pdb, 2));
    assert_false(portable_pdb_document_name(&pdb, 2, &text));
    assert_false(portable_pdb_document_name(&pdb, 3, &text));
}

static void damage_is_survived(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(3);
    int opened = 0;
    for (int round = 0; round < 10000; round++) {
        struct sequence_point points[POINT_COUNT];
        make_points(&prng, points);
        AUTO_BUFFER struct buffer bytes = {0};
        write_pdb(points, &bytes);
        size_t size;
        AUTO_FREE uint8_t *damaged = mutated_copy(&prng, bytes.data, bytes.size, &size);
        opened += exercise_pdb(span_of(damaged, size));
    }
    assert_in_range(opened, 1000, 9000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sequence_points_survive_encoding),
        cmocka_unit_test(documents_are_read),
        cmocka_unit_test(damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
