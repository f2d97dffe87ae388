#include "views/output.h"

#include "base/table.h"
#include "base/text.h"
#include "os/terminal_size.h"
#include "views/table_cell.h"
#include "views/text_layout.h"
#include <stdarg.h>

enum {
    JSON_VERSION = 1
};

enum output_format output_format_named(const char *name)
{
    if (strcmp(name, "json") == 0)
        return OUTPUT_JSON;
    return strcmp(name, "csv") == 0 ? OUTPUT_CSV : OUTPUT_TEXT;
}

void output_init(struct output *out, FILE *stream, enum output_format format)
{
    *out = (struct output){stream, format, terminal_width(stream), {.stream = stream}};
    if (format == OUTPUT_JSON) {
        json_open_object(&out->json, NULL);
        json_put_number(&out->json, "version", JSON_VERSION);
    }
}

void output_finish(struct output *out)
{
    if (out->format == OUTPUT_JSON) {
        json_close(&out->json);
        json_finish(&out->json);
    }
}

static char *format_in(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = arena_alloc(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

void output_line(struct output *out, const char *format, ...)
{
    if (out->format != OUTPUT_TEXT)
        return;
    struct arena arena CLEANUP(arena_deinit) = {0};
    struct buffer line AUTO_BUFFER = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_printable(&line, format_in(&arena, format, arguments));
    va_end(arguments);
    size_t indent = strspn(buffer_text(&line), " ");
    fprintf(out->stream, "%*s", (int)indent, "");
    print_wrapped(out->stream, buffer_text(&line) + indent, indent, out->width);
}

void output_blank_line(struct output *out)
{
    if (out->format == OUTPUT_TEXT)
        fputc('\n', out->stream);
}

void output_rows_left(struct output *out, size_t count)
{
    if (count)
        output_line(out, "... and %s more; --top 0 shows all.", quantity(UNIT_COUNT, count).text);
}

void table_deinit(struct table *table)
{
    arrfree(table->cells);
    arena_deinit(&table->arena);
}

void table_text(struct table *table, const char *text)
{
    arrput(table->cells, ((struct table_cell){.text = text}));
}

void table_printf(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    table_text(table, format_in(&table->arena, format, arguments));
    va_end(arguments);
}

void table_number(struct table *table, uint64_t value)
{
    arrput(table->cells, ((struct table_cell){.number = value}));
}

void table_percent(struct table *table, double value)
{
    arrput(table->cells, ((struct table_cell){.percent = value}));
}

void table_blank(struct table *table)
{
    arrput(table->cells, ((struct table_cell){.blank = true}));
}

size_t table_row_count(const struct table *table)
{
    return arrlenu(table->cells) / table->column_count;
}

static void write_json_cell(struct json_writer *json, const struct column *column,
                            const struct table_cell *cell)
{
    if (cell->blank)
        json_put_null(json, column->key);
    else if (column_is_text(column))
        json_put_string(json, column->key, cell->text);
    else if (column->type == COLUMN_PERCENT)
        json_put_real(json, column->key, cell->percent);
    else if (column->type == COLUMN_BOOL)
        json_put_bool(json, column->key, cell->number);
    else
        json_put_number(json, column->key, cell->number);
}

static void write_json(struct json_writer *json, const char *key, const struct table *table)
{
    json_open_array(json, key);
    for (size_t row = 0; row < table_row_count(table); row++) {
        json_open_object(json, NULL);
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].key)
                write_json_cell(json, &table->columns[i],
                                &table->cells[row * table->column_count + i]);
        json_close(json);
    }
    json_close(json);
}

// Quoted as RFC 4180 says. A leading apostrophe keeps a spreadsheet from running a formula.
static void append_csv_text(struct buffer *line, const char *text)
{
    struct buffer printable AUTO_BUFFER = {0};
    text_append_printable(&printable, text);
    text = buffer_text(&printable);
    bool quoted = strpbrk(text, "\",;") != NULL;
    if (quoted)
        buffer_u8(line, '"');
    if (strspn(text + strspn(text, " "), "=+-@"))
        buffer_u8(line, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_append(line, text, (size_t)(quote - text));
        buffer_string(line, "\"\"");
    }
    buffer_string(line, text);
    if (quoted)
        buffer_u8(line, '"');
}

static void append_csv_cell(struct buffer *line, const struct column *column,
                            const struct table_cell *cell)
{
    if (cell->blank)
        return;
    if (column_is_text(column))
        append_csv_text(line, cell->text);
    else if (column->type == COLUMN_PERCENT)
        append_real(line, cell->percent);
    else if (column->type == COLUMN_BOOL)
        buffer_string(line, cell->number ? "true" : "false");
    else
        append_decimal(line, cell->number, 0);
}

static void write_csv(FILE *stream, const struct table *table)
{
    struct buffer line AUTO_BUFFER = {0};
    for (size_t row = 0; row <= table_row_count(table); row++) {
        buffer_truncate(&line, 0);
        const char *separator = "";
        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            if (!column->key)
                continue;
            buffer_string(&line, separator);
            separator = ",";
            if (row == 0)
                buffer_string(&line, column->key);
            else
                append_csv_cell(&line, column, &table->cells[(row - 1) * table->column_count + i]);
        }
        fprintf(stream, "%s\n", buffer_text(&line));
    }
}

void output_table(struct output *out, const char *key, const struct table *table)
{
    if (out->format == OUTPUT_JSON)
        write_json(&out->json, key, table);
    else if (out->format == OUTPUT_CSV)
        write_csv(out->stream, table);
    else
        table_write_text(out, table);
}
