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
static uint64_t key_of(struct span name, struct span local)
{
    return (uint64_t)add_to_hash(add_to_hash(2166136261, name), local) << 32;
}

static int compare_entries(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

// A local function has two entries: a state machine seeks it by its whole name.
static uint64_t *build_index(const struct metadata *metadata)
{
    uint64_t *index = NULL;
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_METHOD_DEF); row++) {
        struct span name = method_def_name(metadata, row);
        struct generated_name generated = generated_name_parse(name);
        arrput(index, key_of(name, (struct span){0}) + row);
        if (generated.kind == GENERATED_LOCAL_FUNCTION)
            arrput(index, key_of(generated.source, generated.local) + row);
    }
    array_sort(index, compare_entries);
    return index;
}

struct method_search method_search_of(const struct metadata *metadata, uint32_t type,
                                      struct span name, struct span local)
{
    struct metadata_rows rows = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    rows.end = (uint32_t)min_u64(rows.end, rows.first + MAX_SEARCHED_METHODS);
    if (rows.end - rows.first <= MOST_UNINDEXED || !metadata->method_index)
        return (struct method_search){NULL, rows.first, rows.end};
    if (!*metadata->method_index)
        *metadata->method_index = build_index(metadata);
    const uint64_t *index = *metadata->method_index, key = key_of(name, local);
    return (struct method_search){index, bisect(i, arrlenu(index), index[i] < key + rows.first),
                                  bisect(i, arrlenu(index), index[i] < key + rows.end)};
}

uint32_t method_search_next(struct method_search *search)
{
    if (search->next >= search->end)
        return 0;
    size_t at = search->next++;
    return token_of(TABLE_METHOD_DEF, (uint32_t)(search->index ? search->index[at] : at));
}
