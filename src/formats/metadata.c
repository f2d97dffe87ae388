#include "formats/metadata.h"

#include "base/bisect.h"

// What a column holds. Values below TABLE_COUNT are rows of that table.
enum cell_kind {
    CELL_U16 = TABLE_COUNT,
    CELL_U32,
    CELL_STRING,
    CELL_GUID,
    CELL_BLOB,
    CODED_TYPE_DEF_OR_REF,
    CODED_HAS_CONSTANT,
    CODED_HAS_CUSTOM_ATTRIBUTE,
    CODED_HAS_FIELD_MARSHAL,
    CODED_HAS_DECL_SECURITY,
    CODED_MEMBER_REF_PARENT,
    CODED_HAS_SEMANTICS,
    CODED_METHOD_DEF_OR_REF,
    CODED_MEMBER_FORWARDED,
    CODED_IMPLEMENTATION,
    CODED_ATTRIBUTE_TYPE,
    CODED_RESOLUTION_SCOPE,
    CODED_TYPE_OR_METHOD_DEF,
    CODED_HAS_CUSTOM_DEBUG,
    FIRST_CODED = CODED_TYPE_DEF_OR_REF
};

enum {
    NO_TABLE = TABLE_COUNT - 1,
    MAX_ROWS = 0xffffff,
    PDB_ID_SIZE = 20,
    GUID_SIZE = 16,
    WIDE_STRINGS = 1,
    WIDE_GUIDS = 2,
    WIDE_BLOBS = 4,
    EXTRA_DATA = 0x40
};

static const struct column {
    uint8_t table, kind;
} columns[COLUMN_COUNT] = {
#define DESCRIBE(table, column, kind) {TABLE_##table, kind},
    METADATA_COLUMNS(DESCRIBE)
#undef DESCRIBE
};

#define ATTRIBUTE_PARENTS                                                                          \
    TABLE_METHOD_DEF, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM,                    \
        TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_DECL_SECURITY, TABLE_PROPERTY, \
        TABLE_EVENT, TABLE_STANDALONE_SIG, TABLE_MODULE_REF, TABLE_TYPE_SPEC, TABLE_ASSEMBLY,      \
        TABLE_ASSEMBLY_REF, TABLE_FILE, TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE,              \
        TABLE_GENERIC_PARAM, TABLE_GENERIC_PARAM_CONSTRAINT, TABLE_METHOD_SPEC
#define CODED(kind, bits, ...) \
    [CODED_##kind - FIRST_CODED] = {bits, sizeof((uint8_t[]){__VA_ARGS__}), {__VA_ARGS__}}

// ECMA-335 II.24.2.6: the low bits of a coded index choose one of several tables.
static const struct coded_index {
    uint8_t tag_bits, table_count, tables[27];
} coded_indexes[] = {
    CODED(TYPE_DEF_OR_REF, 2, TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC),
    CODED(HAS_CONSTANT, 2, TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY),
    CODED(HAS_CUSTOM_ATTRIBUTE, 5, ATTRIBUTE_PARENTS),
    CODED(HAS_FIELD_MARSHAL, 1, TABLE_FIELD, TABLE_PARAM),
    CODED(HAS_DECL_SECURITY, 2, TABLE_TYPE_DEF, TABLE_METHOD_DEF, TABLE_ASSEMBLY),
    CODED(MEMBER_REF_PARENT, 3, TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF, TABLE_METHOD_DEF,
          TABLE_TYPE_SPEC),
    CODED(HAS_SEMANTICS, 1, TABLE_EVENT, TABLE_PROPERTY),
    CODED(METHOD_DEF_OR_REF, 1, TABLE_METHOD_DEF, TABLE_MEMBER_REF),
    CODED(MEMBER_FORWARDED, 1, TABLE_FIELD, TABLE_METHOD_DEF),
    CODED(IMPLEMENTATION, 2, TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE),
    CODED(ATTRIBUTE_TYPE, 3, NO_TABLE, NO_TABLE, TABLE_METHOD_DEF, TABLE_MEMBER_REF),
    CODED(RESOLUTION_SCOPE, 2, TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF, TABLE_TYPE_REF),
    CODED(TYPE_OR_METHOD_DEF, 1, TABLE_TYPE_DEF, TABLE_METHOD_DEF),
    CODED(HAS_CUSTOM_DEBUG, 5, ATTRIBUTE_PARENTS, TABLE_DOCUMENT, TABLE_LOCAL_SCOPE,
          TABLE_LOCAL_VARIABLE, TABLE_LOCAL_CONSTANT, TABLE_IMPORT_SCOPE),
};

static bool is_wide(uint8_t kind, uint8_t heap_flags, const uint32_t *row_counts)
{
    if (kind < TABLE_COUNT)
        return row_counts[kind] > 0xffff;
    if (kind < FIRST_CODED)
        return kind == CELL_U32 || (kind == CELL_STRING && (heap_flags & WIDE_STRINGS)) ||
               (kind == CELL_GUID && (heap_flags & WIDE_GUIDS)) ||
               (kind == CELL_BLOB && (heap_flags & WIDE_BLOBS));
    const struct coded_index *coded = &coded_indexes[kind - FIRST_CODED];
    for (unsigned i = 0; i < coded->table_count; i++)
        if (row_counts[coded->tables[i]] > 0xffffU >> coded->tag_bits)
            return true;
    return false;
}

static void read_row_counts(struct cursor *cursor, uint64_t present, uint32_t *row_counts)
{
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (present >> table & 1)
            row_counts[table] = cursor_u32(cursor);
}

static bool read_tables(struct metadata *metadata, struct span stream, struct span pdb_stream)
{
    // The tables of a portable PDB refer to those of its assembly, whose sizes it repeats.
    uint32_t row_counts[TABLE_COUNT] = {0};
    struct cursor pdb = cursor_of(pdb_stream);
    if (pdb_stream.data) {
        metadata->pdb_id = cursor_bytes(&pdb, PDB_ID_SIZE);
        cursor_u32(&pdb); // the entry point
        read_row_counts(&pdb, cursor_u64(&pdb), row_counts);
    }

    struct cursor cursor = cursor_at(stream, 6);
    uint8_t heap_flags = cursor_u8(&cursor);
    cursor_skip(&cursor, 1);
    uint64_t present = cursor_u64(&cursor);
    cursor_u64(&cursor); // which tables are sorted
    read_row_counts(&cursor, present, row_counts);
    if (heap_flags & EXTRA_DATA)
        cursor_skip(&cursor, 4);

    for (unsigned i = 0; i < COLUMN_COUNT; i++) {
        uint32_t *row_size = &metadata->tables[columns[i].table].row_size;
        metadata->columns[i].offset = (uint8_t)*row_size;
        metadata->columns[i].size = is_wide(columns[i].kind, heap_flags, row_counts) ? 4 : 2;
        *row_size += metadata->columns[i].size;
    }
    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        uint64_t count = present >> table & 1 ? row_counts[table] : 0;
        uint32_t row_size = metadata->tables[table].row_size;
        if (count > MAX_ROWS || (count && !row_size))
            return false;
        metadata->tables[table].row_count = (uint32_t)count;
        metadata->tables[table].bytes = cursor_bytes(&cursor, count * row_size);
    }
    return !cursor.failed && !pdb.failed;
}

static bool read_streams(struct metadata *metadata, struct span bytes)
{
    struct span tables = {0}, pdb = {0};
    const struct {
        const char *name;
        struct span *bytes;
    } known[] = {{"#~", &tables},
                 {"#-", &tables},
                 {"#Pdb", &pdb},
                 {"#Strings", &metadata->strings},
                 {"#US", &metadata->user_strings},
                 {"#Blob", &metadata->blobs},
                 {"#GUID", &metadata->guids}};

    struct cursor root = cursor_at(bytes, 12);
    cursor_skip(&root, cursor_u32(&root)); // the version string
    cursor_skip(&root, 2);
    for (unsigned count = cursor_u16(&root); count && !root.failed; count--) {
        uint32_t offset = cursor_u32(&root);
        uint32_t size = cursor_u32(&root);
        const char *name = cursor_string(&root);
        cursor_align(&root, 4);
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (!strcmp(name, known[i].name) && !span_slice(bytes, offset, size, known[i].bytes))
                return false;
    }
    // With a NUL at the heap's end, any offset into it starts a whole string.
    while (metadata->strings.size && metadata->strings.data[metadata->strings.size - 1])
        metadata->strings.size--;
    return !root.failed && read_tables(metadata, tables, pdb);
}

bool metadata_init(struct metadata *metadata, struct span bytes, struct error *error)
{
    *metadata = (struct metadata){0};
    struct cursor root = cursor_of(bytes);
    if (cursor_accept(&root, span_of_string("BSJB")) && read_streams(metadata, bytes))
        return true;
    *metadata = (struct metadata){0};
    return error_set(error, "the file is damaged: its metadata is not valid");
}

static uint32_t read_cell(const struct metadata *metadata, uint32_t row,
                          enum metadata_column column)
{
    unsigned table = columns[column].table;
    uint64_t start = (uint64_t)(token_row(row) - 1) * metadata->tables[table].row_size;
    struct cursor cell =
        cursor_at(metadata->tables[table].bytes, start + metadata->columns[column].offset);
    return metadata->columns[column].size == 4 ? cursor_u32(&cell) : cursor_u16(&cell);
}

uint32_t metadata_get(const struct metadata *metadata, uint32_t row, enum metadata_column column)
{
    uint32_t value = read_cell(metadata, row, column);
    unsigned kind = columns[column].kind;
    if (kind < TABLE_COUNT)
        return value ? token_of(kind, value) : 0;
    if (kind < FIRST_CODED)
        return value;
    const struct coded_index *coded = &coded_indexes[kind - FIRST_CODED];
    uint32_t tag = value & ((1U << coded->tag_bits) - 1);
    value >>= coded->tag_bits;
    return value && tag < coded->table_count ? token_of(coded->tables[tag], value) : 0;
}

const char *metadata_string(const struct metadata *metadata, uint32_t offset)
{
    return offset < metadata->strings.size ? (const char *)metadata->strings.data + offset : "";
}

static struct span read_blob(struct span heap, uint32_t offset)
{
    struct cursor cursor = cursor_at(heap, offset);
    return cursor_bytes(&cursor, cursor_compressed(&cursor));
}

struct span metadata_blob(const struct metadata *metadata, uint32_t offset)
{
    return read_blob(metadata->blobs, offset);
}

struct span metadata_user_string(const struct metadata *metadata, uint32_t offset)
{
    struct span text = read_blob(metadata->user_strings, token_row(offset));
    text.size &= ~(size_t)1; // a flag byte follows the characters
    return text;
}

const char *metadata_get_string(const struct metadata *metadata, uint32_t row,
                                enum metadata_column column)
{
    return metadata_string(metadata, read_cell(metadata, row, column));
}

struct span metadata_get_blob(const struct metadata *metadata, uint32_t row,
                              enum metadata_column column)
{
    return metadata_blob(metadata, read_cell(metadata, row, column));
}

struct span metadata_get_guid(const struct metadata *metadata, uint32_t row,
                              enum metadata_column column)
{
    uint64_t index = read_cell(metadata, row, column);
    struct span guid = {0};
    if (index)
        span_slice(metadata->guids, (index - 1) * GUID_SIZE, GUID_SIZE, &guid);
    return guid;
}

struct metadata_rows metadata_list(const struct metadata *metadata, uint32_t row,
                                   enum metadata_column column)
{
    row = token_row(row);
    uint32_t limit = metadata_row_count(metadata, columns[column].kind) + 1;
    uint32_t first = read_cell(metadata, row, column);
    bool is_last = row == metadata_row_count(metadata, columns[column].table);
    uint32_t end = is_last ? limit : (uint32_t)min_u64(read_cell(metadata, row + 1, column), limit);
    return first && first < end ? (struct metadata_rows){first, end} : (struct metadata_rows){0};
}

// The first row whose cell is at least `value`, or one past the last.
static uint32_t lower_bound(const struct metadata *metadata, enum metadata_column column,
                            uint32_t value)
{
    uint32_t count = metadata_row_count(metadata, columns[column].table);
    return 1 + (uint32_t)bisect(i, count, read_cell(metadata, (uint32_t)i + 1, column) < value);
}

uint32_t metadata_list_owner(const struct metadata *metadata, enum metadata_column column,
                             uint32_t member)
{
    uint32_t row = lower_bound(metadata, column, token_row(member) + 1) - 1;
    bool exists = metadata_has(metadata, token_of(columns[column].kind, member));
    return row && exists ? token_of(columns[column].table, row) : 0;
}

// How `token` is stored in a column; 0 when it cannot be.
static uint32_t encode_cell(enum metadata_column column, uint32_t token)
{
    unsigned kind = columns[column].kind;
    if (kind < FIRST_CODED)
        return token_row(token);
    const struct coded_index *coded = &coded_indexes[kind - FIRST_CODED];
    for (unsigned tag = 0; tag < coded->table_count; tag++)
        if (coded->tables[tag] == token_table(token))
            return token_row(token) << coded->tag_bits | tag;
    return 0;
}

struct metadata_rows metadata_find(const struct metadata *metadata, enum metadata_column column,
                                   uint32_t token)
{
    uint32_t value = encode_cell(column, token);
    if (!value)
        return (struct metadata_rows){0};
    uint32_t first = lower_bound(metadata, column, value), end = first;
    while (read_cell(metadata, end, column) == value)
        end++;
    return (struct metadata_rows){first, end};
}
