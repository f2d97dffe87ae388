#include "formats/method_search.h"

#include "base/bisect.h"
#include "base/table.h"
#include "formats/name_writer.h"

enum {
    MOST_UNINDEXED = 512,
    MAX_SEARCHED_METHODS = 65535 // the most that the runtime loads in one type
};

// FNV-1a.
static uint32_t add_to_hash(uint32_t hash, struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (text.data[i] == '-' ? '.' : text.data[i])) * 16777619;
    return hash;
}

// An entry of the index is this, plus a row.
static uint64_t key_of(struct span name, struct span detail, int ordinal)
{
    return (uint64_t)(add_to_hash(add_to_hash(2166136261, name), detail) + (uint32_t)ordinal) << 32;
}

static uint64_t type_key(struct span name)
{
    return key_of(name, span_of_string(" type"), 0);
}

struct span machine_ending(struct span type_name)
{
    size_t start = type_name.size;
    while (start && type_name.data[start - 1] != '>' && type_name.data[start - 1] != '+')
        start--;
    struct cursor text = cursor_at(type_name, start);
    return cursor_rest(&text);
}

struct span machine_ending_in_attribute(const struct metadata *metadata, uint32_t attribute_row)
{
    struct cursor value =
        cursor_at(metadata_get_blob(metadata, attribute_row, COLUMN_CUSTOM_ATTRIBUTE_VALUE), 2);
    return machine_ending(cursor_bytes(&value, cursor_compressed(&value)));
}

static int compare_entries(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

struct metadata_rows method_search_rows(const struct metadata *metadata, uint32_t type)
{
    struct metadata_rows rows = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    rows.end = (uint32_t)min_u64(rows.end, rows.first + MAX_SEARCHED_METHODS);
    return rows;
}

static void index_method(const struct metadata *metadata, uint32_t row, uint64_t **index)
{
    struct span name = method_def_name(metadata, row);
    arrput(*index, key_of(name, (struct span){0}, NO_ORDINAL) + row);
    struct generated_name generated = generated_name_parse(name);
    if (generated.kind == GENERATED_LOCAL_FUNCTION)
        arrput(*index, key_of(generated.source, generated.local, generated.method_ordinal) + row);
}

static uint64_t *build_index(const struct metadata *metadata)
{
    uint64_t *index = NULL;
    uint32_t next = 0; // in damaged metadata, types may share methods
    for (uint32_t type = 1; type <= metadata_row_count(metadata, TABLE_TYPE_DEF); type++) {
        arrput(index,
               type_key(source_type_name(metadata, token_of(TABLE_TYPE_DEF, type), NULL)) + type);
        struct metadata_rows rows = method_search_rows(metadata, type);
        if (rows.end - rows.first > MOST_UNINDEXED)
            for (next = (uint32_t)max_u64(next, rows.first); next < rows.end; next++)
                index_method(metadata, next, &index);
    }
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_CUSTOM_ATTRIBUTE); row++) {
        uint32_t parent = metadata_get(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_PARENT);
        if (token_table(parent) != TABLE_METHOD_DEF)
            continue;
        struct span ending = machine_ending_in_attribute(metadata, row);
        if (ending.size)
            arrput(index, key_of(method_def_name(metadata, parent), ending, 0) + token_row(parent));
    }
    array_sort(index, compare_entries);
    return index;
}

static struct method_search search_rows(const struct metadata *metadata, struct metadata_rows rows,
                                        uint64_t key)
{
    if (rows.end - rows.first <= MOST_UNINDEXED || !metadata->cache)
        return (struct method_search){NULL, rows.first, rows.end};
    if (!metadata->cache->method_index)
        metadata->cache->method_index = build_index(metadata);
    const uint64_t *index = metadata->cache->method_index;
    return (struct method_search){index, bisect(i, arrlenu(index), index[i] < key + rows.first),
                                  bisect(i, arrlenu(index), index[i] < key + rows.end)};
}

static struct method_search search_for(const struct metadata *metadata, uint32_t type, uint64_t key)
{
    return search_rows(metadata, method_search_rows(metadata, type), key);
}

struct method_search method_search_types(const struct metadata *metadata, struct span name)
{
    struct metadata_rows rows = {1, metadata_row_count(metadata, TABLE_TYPE_DEF) + 1};
    return search_rows(metadata, rows, type_key(name));
}

struct method_search method_search_named(const struct metadata *metadata, uint32_t type,
                                         struct span name)
{
    return search_for(metadata, type, key_of(name, (struct span){0}, NO_ORDINAL));
}

struct method_search method_search_local(const struct metadata *metadata, uint32_t type,
                                         const struct generated_name *local)
{
    return search_for(metadata, type, key_of(local->source, local->local, local->method_ordinal));
}

struct method_search method_search_kickoff(const struct metadata *metadata, uint32_t type,
                                           struct span name, struct span ending)
{
    return search_for(metadata, type, key_of(name, ending, 0));
}

uint32_t method_search_next(struct method_search *search)
{
    if (search->next >= search->end)
        return 0;
    size_t at = search->next++;
    return token_of(TABLE_METHOD_DEF, (uint32_t)(search->index ? search->index[at] : at));
}
