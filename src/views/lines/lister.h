// What the two forms of the lines view share: source text, and the cells that show it.
#pragma once

#include "views/lines/line_costs.h"

enum {
    LONGEST_SHOWN = 200 // bytes of a source line, in text
};

// Start with `{view, out}`.
struct lister {
    const struct view *view;
    struct output *out;
    struct line_index *indexes; // private
};

void lister_deinit(struct lister *lister);

// NULL when the position's file was not looked for.
const struct profile_source *lister_source(const struct lister *lister,
                                           const struct line_cost *line);
// The lines of the file that holds a position, as an stb_ds array; NULL without its text.
const struct span *lister_text(struct lister *lister, const struct line_cost *line);
// Why a position has no line or no text; "" when it has both, or nothing could supply them.
const char *lister_problem(const struct lister *lister, const struct line_cost *line);

// Line `number` of `text`, counted from 1, or a blank past its end.
void add_source_cell(const struct lister *lister, struct table *table, const struct span *text,
                     uint32_t number, bool trimmed);
// The line, or else the IL offset or the address.
void add_position_cell(struct table *table, const struct profile_frame *frame, bool with_file);
