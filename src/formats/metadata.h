// ECMA-335 metadata, of an assembly or of a portable PDB. Opening takes constant time, nothing is
// allocated, and results point into the borrowed bytes. A row or heap offset that does not exist
// reads as 0, "" or an empty span, so damaged metadata needs no checks by the caller.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "formats/metadata_schema.h"

// A token is a table and a row in it. Rows count from 1, and row 0 means "none".
static inline uint32_t token_of(enum metadata_table table, uint32_t row)
{
    return (uint32_t)table << 24 | (row & 0xffffff);
}

static inline enum metadata_table token_table(uint32_t token)
{
    return (enum metadata_table)(token >> 24);
}

static inline uint32_t token_row(uint32_t token)
{
    return token & 0xffffff;
}

// What is worked out on first use. All zeros at first, and its owner frees both arrays.
struct metadata_cache {
    uint64_t *method_index; // stb_ds array, for method_search.c
    uint8_t *overloading;   // by MethodDef row, for overloads.c
    bool is_debuggable, knows_if_debuggable;
};

struct metadata {
    struct span strings, user_strings, blobs, guids;
    struct span pdb_id; // 20 bytes in a portable PDB, else empty
    struct {
        struct span bytes;
        uint32_t row_count, row_size;
    } tables[TABLE_COUNT];
    struct {
        uint8_t offset, size;
    } columns[COLUMN_COUNT];
    struct metadata_cache *cache; // NULL unless its owner keeps one
};

// `bytes` start with the "BSJB" signature.
bool metadata_init(struct metadata *metadata, struct span bytes, struct error *error);

static inline uint32_t metadata_row_count(const struct metadata *metadata,
                                          enum metadata_table table)
{
    return table < TABLE_COUNT ? metadata->tables[table].row_count : 0;
}

static inline bool metadata_has(const struct metadata *metadata, uint32_t token)
{
    return token_row(token) - 1 < metadata_row_count(metadata, token_table(token));
}

// In these, `row` is a row number or a token.
// A number, a heap offset, or for a column that refers to a row, its token: 0 when it is null.
uint32_t metadata_get(const struct metadata *metadata, uint32_t row, enum metadata_column column);
const char *metadata_get_string(const struct metadata *metadata, uint32_t row,
                                enum metadata_column column);
struct span metadata_get_blob(const struct metadata *metadata, uint32_t row,
                              enum metadata_column column);
struct span metadata_get_guid(const struct metadata *metadata, uint32_t row,
                              enum metadata_column column);

const char *metadata_string(const struct metadata *metadata, uint32_t offset);
struct span metadata_blob(const struct metadata *metadata, uint32_t offset);
// UTF-16. Takes an offset, or the token of an ldstr instruction.
struct span metadata_user_string(const struct metadata *metadata, uint32_t offset);

// The row numbers from `first` up to, but not including, `end`.
struct metadata_rows {
    uint32_t first, end;
};

// The rows that a list column gives to its owner, such as COLUMN_TYPE_DEF_METHOD_LIST.
struct metadata_rows metadata_list(const struct metadata *metadata, uint32_t row,
                                   enum metadata_column column);
// The token of the row whose list holds `member`, or 0.
uint32_t metadata_list_owner(const struct metadata *metadata, enum metadata_column column,
                             uint32_t member);
// The rows that refer to `token` in the column by which their table is sorted, such as
// COLUMN_CUSTOM_ATTRIBUTE_PARENT.
struct metadata_rows metadata_find(const struct metadata *metadata, enum metadata_column column,
                                   uint32_t token);

// Compressed integers, ECMA-335 II.23.2.
static inline uint32_t cursor_compressed(struct cursor *cursor)
{
    uint32_t value = cursor_u8(cursor);
    if (value < 0x80)
        return value;
    if (value >= 0xe0)
        cursor_fail(cursor);
    int more = value < 0xc0 ? 1 : 3;
    value &= 0x3f;
    while (more--)
        value = value << 8 | cursor_u8(cursor);
    return cursor->failed ? 0 : value;
}

static inline int32_t cursor_signed_compressed(struct cursor *cursor)
{
    size_t start = cursor->position;
    uint32_t value = cursor_compressed(cursor);
    size_t size = cursor->position - start;
    int32_t bias = size == 1 ? 0x40 : size == 2 ? 0x2000 : 0x10000000;
    return (int32_t)(value >> 1) - (value & 1 ? bias : 0);
}
