// The stacks, frames, functions and strings that all threads of a Firefox profile refer to.
#pragma once

#include "views/string_numbers.h"
#include "views/view.h"

// The rows of one of our tables that are written, in our order.
struct subset {
    uint32_t *rows;      // stb_ds array
    uint32_t *number_of; // by our row: 1 + its position in `rows`, or 0
};

struct shared_tables {
    const struct view *view;
    struct subset stacks, frames, functions, modules;
    struct string_numbers strings;
};

void shared_tables_init(struct shared_tables *shared, const struct view *view);
void shared_tables_deinit(struct shared_tables *shared);

// Writes the members "libs" and "shared". It comes last, when the threads have added their strings.
void shared_tables_write(struct shared_tables *shared, struct json_writer *json);
