// Prints what we read from an assembly's PDB, in the form of tests/programs/PdbDump.cs.
#include "symbols/digest.h"
#include "symbols/managed_image.h"
#include "symbols/managed_lines.h"

static void print_digest(const char *label, struct span bytes)
{
    AUTO_BUFFER struct buffer hex = {0};
    digest_compute(span_of_string("SHA256"), &bytes, 1, &hex);
    printf("%s %s\n", label, buffer_text(&hex));
}

static void print_document(const struct portable_pdb *pdb, uint32_t document)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer hash = {0};
    AUTO_BUFFER struct buffer source = {0};
    portable_pdb_document_name(pdb, document, &name);
    portable_pdb_document_hash(pdb, document, &hash);
    printf("document %s %s\n", buffer_text(&name), buffer_text(&hash));
    if (portable_pdb_source(pdb, document, &source, NULL))
        print_digest("source", buffer_span(&source));
}

static void print_line(struct managed_lines *lines, uint32_t method, uint32_t il_offset)
{
    struct source_line line;
    managed_lines_find(lines, method, (int32_t)il_offset, &line);
    printf(" %u", line.line);
}

static void print_method(struct managed_lines *lines, uint32_t method, uint32_t move_next)
{
    const struct portable_pdb *pdb = &managed_lines_file(lines)->pdb;
    printf("method %08x step %08x\n", method, move_next);
    struct sequence_points points = portable_pdb_sequence_points(pdb, method);
    for (struct sequence_point point; sequence_points_next(&points, &point);) {
        if (point.hidden)
            printf("%u %u hidden", point.il_offset, point.document);
        else
            printf("%u %u %u:%u-%u:%u", point.il_offset, point.document, point.start_line,
                   point.start_column, point.end_line, point.end_column);
        print_line(lines, method, point.il_offset);
        print_line(lines, method, point.il_offset + 1);
        putchar('\n');
    }
}

static bool print_pdb(struct managed_lines *lines, uint32_t method_count, struct error *error)
{
    const struct symbol_file *file = managed_lines_file(lines);
    if (!file->path) {
        AUTO_BUFFER struct buffer words = {0};
        symbol_file_explain(file, &words);
        return error_set(error, "%s", buffer_text(&words));
    }
    printf("id %s\n", file->wanted.id);
    print_digest("link", portable_pdb_source_link(&file->pdb));
    for (uint32_t row = 1; row <= portable_pdb_document_count(&file->pdb); row++)
        print_document(&file->pdb, row);
    AUTO_FREE uint32_t *move_nexts = portable_pdb_move_next_methods(&file->pdb, method_count);
    for (uint32_t row = 1; row <= method_count; row++)
        print_method(lines, token_of(TABLE_METHOD_DEF, row), move_nexts[row]);
    return true;
}

static bool print_assembly(const char *path, struct error *error)
{
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    if (!mapped_file_init(&file, path, error))
        return false;
    struct managed_image *image =
        managed_image_open(file.bytes, PE_FLAT, (struct image_resolver){0}, error);
    if (!image)
        return false;
    CLEANUP(search_path_deinit) struct search_path search;
    search_path_init(&search, NULL, 0);
    struct managed_lines *lines =
        managed_lines_new(&search, managed_image_identity(image), path, file.bytes);
    bool printed = print_pdb(
        lines, metadata_row_count(managed_image_metadata(image), TABLE_METHOD_DEF), error);
    managed_lines_free(lines);
    managed_image_close(image);
    return printed;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: pdb_dump ASSEMBLY"};
    if (argc == 2 && print_assembly(argv[1], &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
