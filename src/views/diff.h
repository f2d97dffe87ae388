// Two views of one event, matched by function name so that they may come from different builds.
#pragma once

#include "base/word_table.h"
#include "views/string_numbers.h"
#include "views/view.h"

enum diff_side {
    DIFF_BEFORE,
    DIFF_AFTER,
    DIFF_SIDES
};

struct diff_function {
    const char *name;
    const char *module; // its name; from the later profile where both have the function
    uint64_t self[DIFF_SIDES], total[DIFF_SIDES];
};

// Start with `{.normalize = ...}`, then add each side.
struct diff {
    bool normalize; // scales the later profile to the earlier one's weight
    const struct view *views[DIFF_SIDES];
    double scale; // what later weights are multiplied by before they are compared
    // What one sample weighs on average, with `scale` applied; 0 when weights are exact.
    double sample_weight[DIFF_SIDES];
    struct diff_function *functions;   // stb_ds array
    uint32_t *function_of[DIFF_SIDES]; // by frame
    struct function_by_name {
        const char *key;
        uint32_t value;
    } * by_name;                         // stb_ds string table
    struct word_table by_qualified_name; // by its hash: 1 + the index
};

// Changes of less than this many standard deviations count as noise.
#define DIFF_NOISE_SIGMAS 3.0

struct diff_change {
    double percent; // after * scale - before, as a percentage of the whole earlier profile
    double margin;  // DIFF_NOISE_SIGMAS * sqrt(before * sample_weight[0] + after * scale *
                    // sample_weight[1]), likewise
    bool is_noise;  // the change is within the margin
};

// Borrows the view. Once it is added, only diff_visit_tree needs its stacks.
void diff_add_side(struct diff *diff, enum diff_side side, const struct view *view);
void diff_deinit(struct diff *diff);

// The side of whose whole changes are percentages: the earlier, unless it has no weight.
enum diff_side diff_base(const struct diff *diff);
// Compares any pair of weights: such as a function's `self` or `total`.
struct diff_change diff_change(const struct diff *diff, const uint64_t weights[DIFF_SIDES]);

struct diff_node {
    uint32_t depth; // 0 at a root
    uint32_t function;
    uint64_t self[DIFF_SIDES];
};

typedef void diff_visitor(void *context, const struct diff_node *node);

// Visits the two call trees as one, each node before its children.
void diff_visit_tree(const struct diff *diff, diff_visitor *visit, void *context);

// The indices of the functions, in an stb_ds array: real changes first, the largest first.
uint32_t *diff_ranking(const struct diff *diff);

// Writes the comparison by function, in at most `top` rows unless that is 0.
void diff_write(const struct diff *diff, size_t top, struct output *out);

// True, with the reason, when the whole or any function grew by more than `percent` of the whole
// earlier profile, and by more than noise.
bool diff_exceeds(const struct diff *diff, double percent, struct error *reason);
