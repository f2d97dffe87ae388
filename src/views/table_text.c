#include "base/text.h"
#include "views/table_cell.h"
#include "views/text_layout.h"
#include <inttypes.h>

enum {
    GAP = 2,
    COMFORTABLE_NAME = 56, // spare columns go before a name is cut shorter than this
    SHORTEST_NAME = 16,
    DEEPEST_INDENT = 60
};

static bool is_shown(const struct column *column)
{
    return column->title && column->type != COLUMN_DEPTH;
}

// Row 0 is the titles.
static void format_cell(const struct table *table, size_t row, size_t index, struct buffer *text)
{
    const struct column *column = &table->columns[index];
    buffer_truncate(text, 0);
    if (row == 0) {
        buffer_string(text, column->type == COLUMN_BOOL ? "" : column->title);
        return;
    }
    const struct table_cell *cell = &table->cells[(row - 1) * table->column_count + index];
    if (cell->blank)
        return;
    if (column_is_text(column))
        text_append_printable(text, cell->text);
    else if (column->type == COLUMN_PERCENT)
        buffer_printf(text, "%.1f%%", cell->percent);
    else if (column->type == COLUMN_BOOL)
        buffer_string(text, cell->number ? column->title : "");
    else if (column->type == COLUMN_ID)
        buffer_printf(text, "%" PRIu64, cell->number);
    else
        buffer_string(text, quantity(column->unit, cell->number).text);
}

static uint64_t row_depth(const struct table *table, size_t row)
{
    for (size_t i = 0; row && i < table->column_count; i++)
        if (table->columns[i].type == COLUMN_DEPTH)
            return table->cells[(row - 1) * table->column_count + i].number;
    return 0;
}

// The width of a line if no name is wider than `name_limit`. A width of 0 hides a column.
static size_t line_width(const struct table *table, const size_t *widths, size_t name_limit)
{
    size_t sum = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        bool is_name = table->columns[i].type == COLUMN_NAME;
        if (widths[i])
            sum += (sum ? GAP : 0) + (is_name ? min_u64(widths[i], name_limit) : widths[i]);
    }
    return sum;
}

static void fit_widths(const struct table *table, size_t *widths, size_t limit)
{
    while (line_width(table, widths, COMFORTABLE_NAME) > limit) {
        unsigned highest = 0;
        for (size_t i = 0; i < table->column_count; i++)
            if (widths[i] && table->columns[i].spare > highest)
                highest = table->columns[i].spare;
        if (!highest)
            break;
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].spare == highest)
                widths[i] = 0;
    }
    size_t name_limit = max_u64(limit, SHORTEST_NAME);
    while (name_limit > SHORTEST_NAME && line_width(table, widths, name_limit) > limit)
        name_limit--;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == COLUMN_NAME)
            widths[i] = min_u64(widths[i], name_limit);
}

static void append_spaces(struct buffer *line, size_t count)
{
    memset(buffer_extend(line, count), ' ', count);
}

// Past `deepest` the indentation stops growing, and the depth is written out.
static size_t append_indent(struct buffer *line, uint64_t depth, size_t deepest)
{
    size_t start = line->size;
    append_spaces(line, min_u64(depth, deepest));
    if (depth > deepest)
        buffer_printf(line, "%" PRIu64 "> ", depth);
    return line->size - start;
}

static void write_row(const struct output *out, const struct table *table, const size_t *widths,
                      size_t last, size_t row)
{
    struct buffer line AUTO_BUFFER = {0}, text AUTO_BUFFER = {0};
    for (size_t i = 0; i <= last; i++) {
        const struct column *column = &table->columns[i];
        size_t width = widths[i];
        if (!width)
            continue;
        if (i == last) {
            size_t deepest = DEEPEST_INDENT;
            if (out->width && width + text_columns(buffer_text(&line)) >= out->width)
                deepest = width / 3;
            width -= min_u64(width, append_indent(&line, row_depth(table, row), deepest));
        }
        format_cell(table, row, i, &text);
        if (column->type == COLUMN_NAME && out->width)
            text_elide(&text, width);
        size_t padding = width - min_u64(width, text_columns(buffer_text(&text)));
        bool left = column_is_text(column) && column->type != COLUMN_FIGURE;
        append_spaces(&line, left ? 0 : padding);
        buffer_append(&line, text.data, text.size);
        append_spaces(&line, i == last ? 0 : GAP + (left ? padding : 0));
    }
    while (line.size && line.data[line.size - 1] == ' ')
        buffer_truncate(&line, line.size - 1);
    fprintf(out->stream, "%s\n", buffer_text(&line));
}

void table_write_text(const struct output *out, const struct table *table)
{
    AUTO_FREE size_t *widths = xcalloc(table->column_count, sizeof *widths);
    struct buffer text AUTO_BUFFER = {0}, indent AUTO_BUFFER = {0};
    size_t rows = table_row_count(table) + 1, last = 0;
    for (size_t i = 0; i < table->column_count; i++)
        last = is_shown(&table->columns[i]) ? i : last;
    for (size_t i = 0; i <= last; i++) {
        for (size_t row = 0; row < rows && is_shown(&table->columns[i]); row++) {
            format_cell(table, row, i, &text);
            buffer_truncate(&indent, 0);
            if (i == last)
                append_indent(&indent, row_depth(table, row), DEEPEST_INDENT);
            widths[i] = max_u64(widths[i], indent.size + text_columns(buffer_text(&text)));
        }
    }
    if (out->width)
        fit_widths(table, widths, out->width);
    for (size_t row = 0; row < rows; row++)
        write_row(out, table, widths, last, row);
}
