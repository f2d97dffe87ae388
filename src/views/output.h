// One description of a table, written as text for a person or as JSON or CSV for a program.
// Text cannot drive the terminal, and no CSV cell is a formula.
#pragma once

#include "base/arena.h"
#include "views/json_writer.h"
#include "views/units.h"

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_JSON,
    OUTPUT_CSV
};

// "json" and "csv"; anything else is text.
enum output_format output_format_named(const char *name);

struct output {
    FILE *stream;
    enum output_format format;
    size_t width;            // of the terminal; 0 when the stream is not one, and nothing is cut
    struct json_writer json; // for OUTPUT_JSON: inside the one object, for members beside tables
};

// For JSON, these open the object and write its "version", and close it.
void output_init(struct output *out, FILE *stream, enum output_format format);
void output_finish(struct output *out);

// A line of text, folded at the terminal's width and indented as its start is. JSON and CSV leave
// it out.
PRINTF_LIKE(2) void output_line(struct output *out, const char *format, ...);
void output_blank_line(struct output *out);
// In text, says how many rows --top left out, if any.
void output_rows_left(struct output *out, size_t count);

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME,   // text that loses its parameter list, then its start, to fit the terminal
    COLUMN_FIGURE, // text that is aligned as a number is
    COLUMN_ID,     // a number that is not a quantity, such as a line or a thread ID
    COLUMN_AMOUNT, // a number in the column's `unit`
    COLUMN_PERCENT,
    COLUMN_BOOL, // a number; in text, the title where it is not 0
    COLUMN_DEPTH // a number; in text, it indents the last column instead
};

struct column {
    const char *key;   // in JSON and CSV; NULL leaves the column out of them
    const char *title; // in text; NULL leaves it out
    enum column_type type;
    enum unit unit;
    unsigned spare; // a narrow terminal drops columns from the highest value down; 0 stays
};

// Start with `{columns, count}`, then add each row's cells in order, one for every column.
struct table {
    const struct column *columns;
    size_t column_count;
    struct table_cell *cells; // private
    struct arena arena;
};

#define AUTO_TABLE CLEANUP(table_deinit)

void table_deinit(struct table *table);

// Borrows `text`, which must outlive the table.
void table_text(struct table *table, const char *text);
PRINTF_LIKE(2) void table_printf(struct table *table, const char *format, ...);
void table_number(struct table *table, uint64_t value);
void table_percent(struct table *table, double value);
// Blank in text and CSV, and null in JSON.
void table_blank(struct table *table);

// In JSON the table is the member `key`: an array with an object for each row.
void output_table(struct output *out, const char *key, const struct table *table);
