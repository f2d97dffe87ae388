#include "views/lines/lister.h"

#include "base/text.h"
#include <inttypes.h>

enum {
    TAB_WIDTH = 4
};

struct line_index {
    const struct profile_source *key;
    struct span *value; // stb_ds array of its lines
};

void lister_deinit(struct lister *lister)
{
    for (size_t i = 0; i < hmlenu(lister->indexes); i++)
        arrfree(lister->indexes[i].value);
    hmfree(lister->indexes);
}

const struct profile_source *lister_source(const struct lister *lister,
                                           const struct line_cost *line)
{
    uint32_t module = lister->view->profile->functions[line->frame->function].module;
    return profile_symbols_source(lister->view->symbols, module, line->frame->file);
}

const struct span *lister_text(struct lister *lister, const struct line_cost *line)
{
    const struct profile_source *source = lister_source(lister, line);
    if (!source || !source->text)
        return NULL;
    if (hmgeti(lister->indexes, source) < 0) {
        struct span *lines = NULL;
        for (const char *at = source->text; *at; at += *at == '\n') {
            arrput(lines, span_of(at, strcspn(at, "\n")));
            at += arrlast(lines).size;
        }
        hmput(lister->indexes, source, lines);
    }
    return hmget(lister->indexes, source);
}

static struct span trim_start(struct span text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = span_of(text.data + 1, text.size - 1);
    return text;
}

// Only JSON takes a line as it is.
void add_source_cell(const struct lister *lister, struct table *table, const struct span *text,
                     uint32_t number, bool trimmed)
{
    if (number - 1 >= arrlenu(text)) {
        table_blank(table);
        return;
    }
    struct span line = trimmed ? trim_start(text[number - 1]) : text[number - 1];
    enum output_format format = lister->out->format;
    AUTO_BUFFER struct buffer cell = {0};
    for (size_t i = 0; i < line.size; i++) {
        bool starts_character = (line.data[i] & 0xc0) != 0x80;
        if (format == OUTPUT_TEXT && cell.size >= LONGEST_SHOWN && starts_character) {
            buffer_string(&cell, "...");
            break;
        }
        if (line.data[i] == '\t' && format != OUTPUT_JSON)
            buffer_printf(&cell, "%*s", (int)(TAB_WIDTH - cell.size % TAB_WIDTH), "");
        else
            buffer_u8(&cell, line.data[i]);
    }
    table_text(table, arena_copy(&table->arena, buffer_span(&cell)));
}

void add_position_cell(struct table *table, const struct profile_frame *frame, bool with_file)
{
    if (frame->line && with_file)
        table_printf(table, "%s:%" PRIu32, path_file_name(frame->file), frame->line);
    else if (frame->line)
        table_printf(table, "%5" PRIu32, frame->line);
    else if (frame->il_offset != NO_IL_OFFSET)
        table_printf(table, "IL_%04" PRIx32, (uint32_t)frame->il_offset);
    else if (frame->address)
        table_printf(table, "0x%" PRIx64, frame->address);
    else
        table_text(table, with_file ? "" : "    ?");
}

const char *lister_problem(const struct lister *lister, const struct line_cost *line)
{
    if (!line->frame->line)
        return lister->view->symbols
            ->missing[lister->view->profile->functions[line->function].module];
    const struct profile_source *source = lister_source(lister, line);
    return source ? source->problem : "";
}
