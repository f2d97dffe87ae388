#include "formats/overloads.h"

#include "base/word_table.h"
#include "formats/metadata_query.h"
#include "formats/method_search.h"
#include "formats/name_writer.h"
#include "formats/signature.h"

enum {
    IS_EXAMINED = 4,
    SHARES_NAME = 8,
    ACCESS_AND_VIRTUAL = 0x47,
    PRIVATE_AND_VIRTUAL = 0x41 // as an explicit implementation is
};

// The name, less any interface. Compilers store each string once, so its place mostly stands for
// it, which spares reading it.
static uint64_t name_key(const struct metadata *metadata, uint32_t method)
{
    uint32_t flags = metadata_get(metadata, method, COLUMN_METHOD_DEF_FLAGS);
    const char *dot = (flags & ACCESS_AND_VIRTUAL) == PRIVATE_AND_VIRTUAL
                          ? strrchr(metadata_method_name(metadata, method), '.')
                          : NULL;
    return dot ? word_hash(span_of_string(dot))
               : metadata_get(metadata, method, COLUMN_METHOD_DEF_NAME);
}

static uint64_t outline_key(const struct metadata *metadata, uint32_t method)
{
    struct cursor signature = cursor_of(metadata_method_signature(metadata, method));
    struct signature_header header = signature_read_header(&signature);
    return word_mix(word_mix(name_key(metadata, method), header.generic_count),
                    header.parameter_count);
}

static void note_class(void *has_class, uint64_t key, bool is_address)
{
    (void)key, (void)is_address;
    *(bool *)has_class = true;
}

static bool loses_namespace(const struct metadata *metadata, uint32_t method)
{
    const char *name = metadata_method_name(metadata, method);
    bool does = *name && strchr(name + 1, '.');
    signature_each_class(metadata_method_signature(metadata, method), note_class, &does);
    return does;
}

// Gives `bit` to the one at `place` and to the first with its key, unless it is the first.
static void mark_if_shared(struct word_table *firsts, uint64_t key, uint8_t *bits, uint32_t place,
                           uint8_t bit)
{
    uint64_t first = word_table_get(firsts, key);
    if (first) {
        bits[first - 1] |= bit;
        bits[place] |= bit;
    } else {
        word_table_put(firsts, key, place + 1);
    }
}

// `bits` starts at the first of the rows.
static void examine(const struct metadata *metadata, uint32_t type, struct metadata_rows rows,
                    uint8_t *bits)
{
    struct word_table firsts CLEANUP(word_table_deinit) = {0};
    struct buffer member AUTO_BUFFER = {0};
    for (uint32_t row = rows.first; row < rows.end; row++)
        mark_if_shared(&firsts, name_key(metadata, token_of(TABLE_METHOD_DEF, row)), bits,
                       row - rows.first, SHARES_NAME);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (bits[row - rows.first] & SHARES_NAME)
            mark_if_shared(&firsts, outline_key(metadata, token_of(TABLE_METHOD_DEF, row)), bits,
                           row - rows.first, HAS_OVERLOAD);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        bits[row - rows.first] |= IS_EXAMINED;
        if (!(bits[row - rows.first] & HAS_OVERLOAD) || !loses_namespace(metadata, method))
            continue;
        buffer_truncate(&member, 0);
        append_short_member(metadata, type, method, &member);
        mark_if_shared(&firsts, word_hash(buffer_span(&member)), bits, row - rows.first,
                       HAS_LOOKALIKE);
    }
}

unsigned method_overloading(const struct metadata *metadata, uint32_t type, uint32_t method)
{
    struct metadata_rows rows = method_search_rows(metadata, type);
    uint32_t row = token_row(method);
    if (row < rows.first || row >= rows.end)
        return 0;
    AUTO_FREE uint8_t *passing = metadata->cache ? NULL : xcalloc(rows.end - rows.first, 1);
    if (metadata->cache && !metadata->cache->overloading)
        metadata->cache->overloading =
            xcalloc(metadata_row_count(metadata, TABLE_METHOD_DEF) + 1, 1);
    uint8_t *bits = metadata->cache ? metadata->cache->overloading + rows.first : passing;
    if (!(bits[row - rows.first] & IS_EXAMINED))
        examine(metadata, type, rows, bits);
    return bits[row - rows.first] & (HAS_OVERLOAD | HAS_LOOKALIKE);
}
