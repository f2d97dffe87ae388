// What the table writers share.
#pragma once

#include "views/output.h"

struct table_cell {
    union {
        const char *text;
        uint64_t number;
        double percent;
    };
    bool blank;
};

static inline bool column_is_text(const struct column *column)
{
    return column->type == COLUMN_TEXT || column->type == COLUMN_NAME ||
           column->type == COLUMN_FIGURE;
}

size_t table_row_count(const struct table *table);
void table_write_text(const struct output *out, const struct table *table);
