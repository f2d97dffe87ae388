// The tables and columns of a .clens file, which drive both its writer and its reader.
// A table's or a column's number in the file is its position here, so only ever add at the end.
#pragma once

#include "profile/profile.h"

#define RECORDING_MAGIC \
    "\x89"              \
    "CLENS\r\n"

enum {
    RECORDING_VERSION = 1,
    // A chunk's payload, plus ROW_COST for each row, is at most MAX_EXPANSION times its stored
    // size.
    RECORDING_ROW_COST = 32,
    RECORDING_MAX_EXPANSION = 256,
    // The column that says which row of a rewritable table each row replaces or adds.
    RECORDING_ROW_COLUMN = 0
};

enum recording_table_id {
    TABLE_INFO,
    TABLE_MODULES,
    TABLE_PROCESSES,
    TABLE_THREADS,
    TABLE_FUNCTIONS,
    TABLE_FRAMES,
    TABLE_STACKS,
    TABLE_SAMPLES,
    TABLE_METHOD_LOADS,
    TABLE_MARKERS,
    TABLE_COUNT
};

enum recording_coding {
    CODING_NUMBER,
    CODING_DELTA,  // the difference from the row before
    CODING_SIGNED, // a 32-bit field
    CODING_BACK,   // how many rows back in the same table
    CODING_STRING
};

struct recording_column {
    uint16_t offset, size; // of the field in the row
    enum recording_coding coding;
    enum recording_table_id refers_to; // TABLE_INFO, which nothing refers to, means none
    unsigned choices;                  // of an enum or a bool; otherwise 0
};

enum recording_growth {
    ROWS_REWRITTEN, // written again whenever they change
    ROWS_APPENDED,
    ROWS_DRAINED // nothing refers to them, so a flush removes them from the profile
};

struct recording_table {
    const char *name;
    size_t offset; // of the array in the profile
    size_t row_size;
    enum recording_growth growth;
    const struct recording_column *columns; // numbered from 1
    size_t column_count;
};

extern const struct recording_table recording_tables[TABLE_COUNT];

struct recording_rows {
    uint8_t *data;
    size_t count;
};

struct recording_rows recording_rows(struct profile *profile, enum recording_table_id id);
// New rows are left for the caller to fill. The info always has one row.
void recording_resize(struct profile *profile, enum recording_table_id id, size_t count);

static inline uint64_t recording_field(const uint8_t *row, const struct recording_column *column)
{
    uint64_t value = 0;
    // Copies of a constant size compile to one load.
    if (column->size == 4)
        memcpy(&value, row + column->offset, 4);
    else if (column->size == 8)
        memcpy(&value, row + column->offset, 8);
    else
        memcpy(&value, row + column->offset, column->size);
    return value;
}

static inline void recording_set_field(uint8_t *row, const struct recording_column *column,
                                       uint64_t value)
{
    if (column->size == 4)
        memcpy(row + column->offset, &value, 4);
    else if (column->size == 8)
        memcpy(row + column->offset, &value, 8);
    else
        memcpy(row + column->offset, &value, column->size);
}
