// Prints what the readers make of assemblies, for comparison with independent readers.
//   image_dump metadata FILE...   the same text as tests/programs/MetadataDump.cs
//   image_dump names FILE...      the name of each MethodDef
//   image_dump code FILE...       each precompiled method, with its ranges and its IL map
//   image_dump time FILE          seconds to index the code, and to name one MethodDef
#include "base/table.h"
#include "formats/metadata_query.h"
#include "formats/readytorun.h"
#include "symbols/image_set.h"
#include <time.h>

static void print_blob(struct span bytes)
{
    AUTO_BUFFER struct buffer hex = {0};
    buffer_hex(&hex, bytes);
    printf(" %s", buffer_text(&hex));
}

static void print_types(const struct metadata *metadata)
{
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_TYPE_DEF); row++) {
        uint32_t type = token_of(TABLE_TYPE_DEF, row);
        struct metadata_type_name name = metadata_type_name(metadata, type);
        struct metadata_rows methods = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
        struct metadata_rows generics = metadata_find(metadata, COLUMN_GENERIC_PARAM_OWNER, type);
        printf("type %s %s %x %x %u %u\n", name.space, name.name,
               metadata_get(metadata, type, COLUMN_TYPE_DEF_EXTENDS),
               metadata_enclosing_type(metadata, type), methods.end - methods.first,
               generics.end - generics.first);
    }
}

static void print_methods(const struct metadata *metadata, enum metadata_table table)
{
    for (uint32_t row = 1; row <= metadata_row_count(metadata, table); row++) {
        uint32_t method = token_of(table, row);
        struct metadata_rows attributes =
            metadata_find(metadata, COLUMN_CUSTOM_ATTRIBUTE_PARENT, method);
        printf("method %s %x %x %u", metadata_method_name(metadata, method),
               metadata_declaring_type(metadata, method),
               table == TABLE_METHOD_DEF ? metadata_get(metadata, row, COLUMN_METHOD_DEF_RVA) : 0,
               attributes.end - attributes.first);
        print_blob(metadata_method_signature(metadata, method));
        putchar('\n');
    }
}

static void print_metadata(struct managed_image *image)
{
    const struct metadata *metadata = managed_image_metadata(image);
    const struct module_identity *identity = managed_image_identity(image);
    printf("assembly %s %s %s\npdb %s %s %s %d %u\n", managed_image_name(image),
           managed_image_version(image), identity->id, identity->pdb_path, identity->pdb_id,
           identity->pdb_checksum, identity->pdb_is_portable, identity->pdb_is_embedded);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (metadata->tables[table].row_count)
            printf("table %u %u %u\n", table, metadata->tables[table].row_count,
                   metadata->tables[table].row_size);
    print_types(metadata);
    print_methods(metadata, TABLE_METHOD_DEF);
    print_methods(metadata, TABLE_MEMBER_REF);
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_CUSTOM_ATTRIBUTE); row++)
        printf("attribute %x %x %zu\n", metadata_get(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_PARENT),
               metadata_get(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_CONSTRUCTOR),
               metadata_get_blob(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_VALUE).size);
}

static void print_names(struct managed_image *image)
{
    AUTO_BUFFER struct buffer name = {0};
    uint32_t count = metadata_row_count(managed_image_metadata(image), TABLE_METHOD_DEF);
    for (uint32_t row = 1; row <= count; row++) {
        buffer_truncate(&name, 0);
        managed_image_method_name(image, token_of(TABLE_METHOD_DEF, row), NO_TYPE_ARGUMENTS,
                                  NO_TYPE_ARGUMENTS, &name);
        puts(name.data);
    }
}

static uint32_t run_size(const struct r2r_image *r2r, uint32_t first, uint32_t count)
{
    struct pe_range last = r2r_function_range(r2r, first + count - 1);
    return count ? last.rva + last.size - r2r_function_range(r2r, first).rva : 0;
}

static void print_code(struct managed_image *image)
{
    struct r2r_image *r2r = managed_image_readytorun(image, NULL);
    AUTO_ARRAY struct il_map_entry *map = NULL;
    for (uint32_t function = 0; r2r && function < r2r->function_count; function++) {
        // Both ends of every function must lead back to it.
        struct pe_range range = r2r_function_range(r2r, function);
        struct precompiled_code code, at_end;
        struct r2r_method method;
        if (!managed_image_find_code(image, range.rva, &code) ||
            !managed_image_find_code(image, range.rva + range.size - 1, &at_end) ||
            code.function.rva != range.rva || at_end.function.rva != range.rva ||
            !r2r_function_method(r2r, function, &method))
            abort();
        if (code.method_index != function)
            continue;
        printf("%s\t%u\t%u\t%u\t%s\t%u\t", managed_image_name(image), code.method_rva,
               run_size(r2r, function, method.hot_count),
               run_size(r2r, method.first_cold_function, method.cold_count),
               code.definer ? managed_image_name(code.definer) : "", code.token);
        print_blob(method.class_arguments.bytes);
        print_blob(method.method_arguments.bytes);
        putchar('\t');
        r2r_read_il_map(r2r, function, &map);
        array_each (entry, map)
            printf("%u:%d ", entry->native_offset, entry->il_offset);
        putchar('\n');
    }
}

static void print_times(struct managed_image *image)
{
    AUTO_BUFFER struct buffer name = {0};
    uint32_t count = metadata_row_count(managed_image_metadata(image), TABLE_METHOD_DEF);
    clock_t start = clock();
    managed_image_function_code(image, 0, &(struct precompiled_code){0});
    clock_t indexed = clock();
    for (uint32_t row = 1; row <= count; row++) {
        buffer_truncate(&name, 0);
        managed_image_method_name(image, token_of(TABLE_METHOD_DEF, row), NO_TYPE_ARGUMENTS,
                                  NO_TYPE_ARGUMENTS, &name);
    }
    printf("%g %g\n", (double)(indexed - start) / CLOCKS_PER_SEC,
           (double)(clock() - indexed) / CLOCKS_PER_SEC / count);
}

int main(int count, char **words)
{
    for (int i = 2; i < count; i++) {
        CLEANUP(image_set_deinit) struct image_set set;
        image_set_init(&set, words[i], NULL, NULL);
        struct managed_image *image = set.inputs[0]->image;
        if (!image) {
            fprintf(stderr, "%s\n", set.inputs[0]->error.message);
            return 1;
        }
        if (!strcmp(words[1], "metadata"))
            print_metadata(image);
        else if (!strcmp(words[1], "names"))
            print_names(image);
        else if (!strcmp(words[1], "time"))
            print_times(image);
        else
            print_code(image);
    }
    return 0;
}
