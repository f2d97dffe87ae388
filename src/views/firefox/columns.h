// A table of the Firefox Profiler is an object with its length and an array for each column.
#pragma once

#include "views/json_writer.h"

static inline void open_table(struct json_writer *json, const char *key, size_t length)
{
    json_open_object(json, key);
    json_put_number(json, "length", length);
}

// Writes a column to `json`: the statement is run for each `i` below `count`.
#define COLUMN(key, count, statement)        \
    do {                                     \
        json_open_array(json, key);          \
        for (size_t i = 0; i < (count); i++) \
            statement;                       \
        json_close(json);                    \
    } while (0)
