// Finds the decisions that a method's source spells out. A condition is one decision with two
// outcomes. A switch is one decision with an outcome for each section or arm, however many
// comparisons, hashes and jump tables the compiler made of it.
#pragma once

#include "recorder/instrument/source_method.h"
#include "recorder/instrument/statement.h"

// One way of one branch instruction that leads to an outcome. There may be several to each.
struct decision_edge {
    uint32_t decision; // the index of the decision's first branch
    uint32_t outcome;  // the index of the instruction that the outcome leads to
    uint32_t branch, way;
    uint32_t point; // the visible point that the decision is reported at
};

// Fills an stb_ds array with the edges of each decision together, by outcome. `texts` has a row for
// each document of the PDB, and row 0.
void decisions_find(const struct source_method *method, const struct source_text *texts,
                    struct decision_edge **edges);
