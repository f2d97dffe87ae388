#include "symbols/managed_lines.h"

#include "base/bisect.h"
#include "base/table.h"

struct known_document {
    uint32_t key;
    struct source_line value; // less the line
};

struct managed_lines {
    const struct search_path *search;
    struct module_identity identity;
    const char *path;
    struct span bytes;
    bool searched;
    struct symbol_file file;
    struct known_document *documents; // stb_ds table
    uint32_t method;                  // the last one asked about
    struct sequence_point *points;    // stb_ds array: its visible points
    struct arena arena;
};

static const char *keep(struct managed_lines *lines, const char *text)
{
    return arena_string(&lines->arena, text ? text : "");
}

struct managed_lines *managed_lines_new(const struct search_path *search,
                                        const struct module_identity *identity, const char *path,
                                        struct span bytes)
{
    struct managed_lines *lines = xcalloc(1, sizeof *lines);
    *lines = (struct managed_lines){.search = search, .identity = *identity, .bytes = bytes};
    lines->path = keep(lines, path);
    lines->identity.id = keep(lines, identity->id);
    lines->identity.pdb_path = keep(lines, identity->pdb_path);
    lines->identity.pdb_id = keep(lines, identity->pdb_id);
    lines->identity.pdb_checksum = keep(lines, identity->pdb_checksum);
    return lines;
}

void managed_lines_free(struct managed_lines *lines)
{
    if (!lines)
        return;
    symbol_file_deinit(&lines->file);
    hmfree(lines->documents);
    arrfree(lines->points);
    arena_deinit(&lines->arena);
    free(lines);
}

const struct symbol_file *managed_lines_file(struct managed_lines *lines)
{
    if (!lines->searched)
        symbol_file_find(&lines->file, lines->search, &lines->identity, lines->path, lines->bytes);
    lines->searched = true;
    return &lines->file;
}

static struct source_line describe_document(struct managed_lines *lines, uint32_t document)
{
    ptrdiff_t known = hmgeti(lines->documents, document);
    if (known >= 0)
        return lines->documents[known].value;
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer hash = {0};
    bool named = portable_pdb_document_name(&lines->file.pdb, document, &name);
    portable_pdb_document_hash(&lines->file.pdb, document, &hash);
    struct source_line line = {keep(lines, named ? name.data : ""), keep(lines, hash.data)};
    hmput(lines->documents, document, line);
    return line;
}

static void load_points(struct managed_lines *lines, uint32_t method)
{
    lines->method = method;
    array_clear(lines->points);
    struct sequence_points points = portable_pdb_sequence_points(&lines->file.pdb, method);
    for (struct sequence_point point; sequence_points_next(&points, &point);) {
        if (!point.hidden)
            arrput(lines->points, point);
    }
    if (points.cursor.failed)
        array_clear(lines->points);
}

// Hidden code, such as the branch of an `if` or the resumption after an `await`, serves the
// statement before it. Before the first statement there is only the method's set-up.
static const struct sequence_point *point_at(const struct managed_lines *lines, uint32_t offset)
{
    size_t count = bisect(i, arrlenu(lines->points), lines->points[i].il_offset <= offset);
    return &lines->points[count ? count - 1 : 0];
}

bool managed_lines_find(struct managed_lines *lines, uint32_t token, int32_t il_offset,
                        struct source_line *line)
{
    *line = (struct source_line){"", ""};
    if (il_offset < 0 || !managed_lines_file(lines)->path)
        return false;
    if (token != lines->method)
        load_points(lines, token);
    if (arrlenu(lines->points) == 0)
        return false;
    const struct sequence_point *point = point_at(lines, (uint32_t)il_offset);
    *line = describe_document(lines, point->document);
    line->line = *line->file ? point->start_line : 0;
    return line->line != 0;
}
