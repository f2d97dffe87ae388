#include "formats/portable_pdb.h"

#include "base/text.h"
#include "formats/inflate.h"

enum {
    MAX_INFLATED_SIZE = 1 << 30,
    MAX_DOCUMENT_NAME = 1 << 16,
    GUID_SIZE = 16,
    MAX_IL_OFFSET = 0x20000000,
    MAX_LINE = 0x20000000,
    HIDDEN_LINE = 0xfeefee
};

// Kinds of custom debug information, in the order of their bytes on disk.
static const char embedded_source_kind[] =
    "\x1b\x57\x8a\x0e\x26\x69\x6e\x46\xb4\xad\x8a\xb0\x46\x11\xf5\xfe";
static const char source_link_kind[] =
    "\x56\x05\x11\xcc\x91\xa0\x38\x4d\x9f\xec\x25\xab\x9a\x35\x1a\x6a";

bool portable_pdb_init(struct portable_pdb *pdb, struct span bytes, struct error *error)
{
    *pdb = (struct portable_pdb){.bytes = bytes};
    struct cursor start = cursor_of(bytes);
    if (bytes.size == 0)
        return error_set(error, "it is empty");
    if (cursor_accept(&start, span_of_string("Microsoft C/C++ MSF")))
        return error_set(error, "it is a Windows PDB; build with DebugType portable or embedded");
    if (!cursor_accept(&start, span_of_string("BSJB")))
        return error_set(error, "it is not a portable PDB");
    if (!metadata_init(&pdb->metadata, bytes, NULL))
        return error_set(error, "it is damaged: its tables are cut short or not valid");
    pdb->id = pdb->metadata.pdb_id;
    return pdb->id.size == PORTABLE_PDB_ID_SIZE || error_set(error, "it is damaged: it has no ID");
}

static bool inflate_within_limit(struct span compressed, uint32_t size, struct buffer *out,
                                 struct error *error)
{
    if (size > MAX_INFLATED_SIZE)
        return error_set(error, "it claims to be larger than the limit of 1 GiB");
    return inflate_exactly(compressed, size, out, error);
}

bool portable_pdb_init_embedded(struct portable_pdb *pdb, struct span compressed, uint32_t size,
                                struct error *error)
{
    *pdb = (struct portable_pdb){0};
    struct buffer inflated = {0};
    if (!inflate_within_limit(compressed, size, &inflated, error) ||
        !portable_pdb_init(pdb, buffer_span(&inflated), error)) {
        buffer_deinit(&inflated);
        return false;
    }
    pdb->inflated = inflated;
    return true;
}

void portable_pdb_deinit(struct portable_pdb *pdb)
{
    buffer_deinit(&pdb->inflated);
    *pdb = (struct portable_pdb){0};
}

struct span portable_pdb_id_stream(const struct portable_pdb *pdb)
{
    size_t start = (size_t)(pdb->id.data - pdb->bytes.data);
    struct cursor stream = cursor_at(pdb->bytes, start + pdb->id.size);
    cursor_u32(&stream); // the entry point
    cursor_skip(&stream, sizeof(uint32_t) * (size_t)__builtin_popcountll(cursor_u64(&stream)));
    return span_of(pdb->id.data, stream.position - start);
}

uint32_t portable_pdb_document_count(const struct portable_pdb *pdb)
{
    return metadata_row_count(&pdb->metadata, TABLE_DOCUMENT);
}

// "Document Name Blob": a separator, then the blobs that it separates.
bool portable_pdb_document_name(const struct portable_pdb *pdb, uint32_t document,
                                struct buffer *name)
{
    struct cursor blob =
        cursor_of(metadata_get_blob(&pdb->metadata, document, COLUMN_DOCUMENT_NAME));
    uint8_t separator = cursor_u8(&blob);
    if (cursor_remaining(&blob) > MAX_DOCUMENT_NAME)
        return false;
    AUTO_BUFFER struct buffer raw = {0};
    for (bool first = true; cursor_remaining(&blob); first = false) {
        struct span part = metadata_blob(&pdb->metadata, cursor_compressed(&blob));
        if (raw.size + part.size > MAX_DOCUMENT_NAME)
            return false;
        if (separator && !first)
            buffer_u8(&raw, separator);
        buffer_append(&raw, part.data, part.size);
    }
    if (blob.failed)
        return false;
    text_append_utf8(name, span_of_string(buffer_text(&raw)));
    return true;
}

void portable_pdb_document_hash(const struct portable_pdb *pdb, uint32_t document,
                                struct buffer *hash)
{
    // The size tells apart all the algorithms that compilers use.
    static const struct {
        size_t size;
        const char *name;
    } algorithms[] = {{16, "MD5"}, {20, "SHA1"}, {32, "SHA256"}, {48, "SHA384"}, {64, "SHA512"}};
    struct span bytes = metadata_get_blob(&pdb->metadata, document, COLUMN_DOCUMENT_HASH);
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        if (bytes.size == algorithms[i].size) {
            buffer_printf(hash, "%s:", algorithms[i].name);
            buffer_hex(hash, bytes);
        }
    }
}

// "Sequence Points Blob".
struct sequence_points portable_pdb_sequence_points(const struct portable_pdb *pdb, uint32_t method)
{
    const struct metadata *metadata = &pdb->metadata;
    uint32_t row = token_table(method) == TABLE_METHOD_DEF ? token_row(method) : 0;
    struct sequence_points points = {
        .cursor = cursor_of(metadata_get_blob(metadata, row, COLUMN_METHOD_DEBUG_SEQUENCE_POINTS)),
        .document_count = portable_pdb_document_count(pdb),
        .document = token_row(metadata_get(metadata, row, COLUMN_METHOD_DEBUG_DOCUMENT)),
    };
    if (cursor_remaining(&points.cursor)) {
        cursor_compressed(&points.cursor); // the signature of the locals
        if (!points.document)
            points.document = cursor_compressed(&points.cursor);
    }
    return points;
}

static void read_span(struct sequence_points *points, struct sequence_point *point)
{
    struct cursor *cursor = &points->cursor;
    uint32_t lines = cursor_compressed(cursor);
    uint32_t columns =
        lines ? (uint32_t)cursor_signed_compressed(cursor) : cursor_compressed(cursor);
    point->hidden = !lines && !columns;
    if (point->hidden)
        return;
    if (points->has_visible) {
        points->line += (uint32_t)cursor_signed_compressed(cursor);
        points->column += (uint32_t)cursor_signed_compressed(cursor);
    } else {
        points->line = cursor_compressed(cursor);
        points->column = cursor_compressed(cursor);
    }
    points->has_visible = true;
    // Some rewriters spell a hidden point out.
    point->hidden = points->line == HIDDEN_LINE;
    if (point->hidden)
        return;
    point->start_line = points->line;
    point->end_line = points->line + lines;
    point->start_column = points->column;
    point->end_column = points->column + columns;
}

bool sequence_points_next(struct sequence_points *points, struct sequence_point *point)
{
    struct cursor *cursor = &points->cursor;
    if (!cursor_remaining(cursor))
        return false;
    uint32_t step = cursor_compressed(cursor);
    while (step == 0 && points->started && !cursor->failed) {
        points->document = cursor_compressed(cursor);
        step = cursor_compressed(cursor);
    }
    points->started = true;
    points->il_offset += step;
    *point = (struct sequence_point){points->il_offset, points->document};
    read_span(points, point);
    if (point->il_offset >= MAX_IL_OFFSET || point->start_line >= MAX_LINE ||
        point->document - 1 >= points->document_count)
        cursor_fail(cursor);
    return !cursor->failed;
}

uint32_t *portable_pdb_move_next_methods(const struct portable_pdb *pdb, uint32_t method_count)
{
    const struct metadata *metadata = &pdb->metadata;
    uint32_t *methods = xcalloc((size_t)method_count + 1, sizeof *methods);
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_STATE_MACHINE); row++) {
        uint32_t kickoff = token_row(metadata_get(metadata, row, COLUMN_STATE_MACHINE_KICKOFF));
        if (kickoff <= method_count)
            methods[kickoff] = metadata_get(metadata, row, COLUMN_STATE_MACHINE_MOVE_NEXT);
    }
    return methods;
}

static struct span custom_information(const struct portable_pdb *pdb, uint32_t parent,
                                      const char *kind)
{
    const struct metadata *metadata = &pdb->metadata;
    struct metadata_rows rows = metadata_find(metadata, COLUMN_CUSTOM_DEBUG_PARENT, parent);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (span_equal(metadata_get_guid(metadata, row, COLUMN_CUSTOM_DEBUG_KIND),
                       span_of(kind, GUID_SIZE)))
            return metadata_get_blob(metadata, row, COLUMN_CUSTOM_DEBUG_VALUE);
    }
    return (struct span){0};
}

struct span portable_pdb_source_link(const struct portable_pdb *pdb)
{
    return custom_information(pdb, token_of(TABLE_MODULE, 1), source_link_kind);
}

static struct span embedded_source(const struct portable_pdb *pdb, uint32_t document)
{
    return custom_information(pdb, token_of(TABLE_DOCUMENT, document), embedded_source_kind);
}

bool portable_pdb_has_source(const struct portable_pdb *pdb, uint32_t document)
{
    return embedded_source(pdb, document).size > 0;
}

bool portable_pdb_source(const struct portable_pdb *pdb, uint32_t document, struct buffer *bytes,
                         struct error *error)
{
    struct cursor blob = cursor_of(embedded_source(pdb, document));
    int32_t format = cursor_i32(&blob);
    struct span content = cursor_rest(&blob);
    if (blob.failed || format < 0)
        return error_set(error, "the PDB holds no source in a known format");
    if (format == 0) {
        buffer_append(bytes, content.data, content.size);
        return true;
    }
    return inflate_within_limit(content, (uint32_t)format, bytes, error) ||
           error_prefix(error, "cannot read the source in the PDB");
}
