// The coverage model: all that a coverage report may look at.
// Lists are stb_ds arrays. Strings are valid UTF-8, never NULL, and owned by the model.
// Without `has_counts`, every `hits` is 0 or 1.
#pragma once

#include "base/arena.h"
#include "base/table.h"

struct coverage_ratio {
    uint64_t covered, total;
};

struct coverage_totals {
    struct coverage_ratio lines, branches, methods;
    uint64_t complexity; // summed over the methods
};

// A statement, as the compiler marked it. Lines and columns count from 1.
struct coverage_point {
    uint32_t file; // an index into the model's files
    uint32_t il_offset;
    uint32_t start_line, end_line;
    uint16_t start_column, end_column;
    uint64_t hits;
};

// One way out of a decision. The ways of one decision are adjacent and share `il_offset`.
struct coverage_branch {
    uint32_t file;
    uint32_t line;
    uint32_t il_offset;
    uint32_t target_offset;
    uint32_t way; // counts from 0 in each decision
    uint64_t hits;
};

struct coverage_line {
    uint32_t file;
    uint32_t number;
    uint64_t hits; // of the line's most often run statement
    struct coverage_ratio branches;
};

enum method_trait {
    TRAIT_STATIC = 1,
    TRAIT_CONSTRUCTOR = 2,
    TRAIT_GETTER = 4,
    TRAIT_SETTER = 8
};

struct coverage_method {
    const char *name;          // without its class: "Total(List<Item>)"
    const char *key;           // tells apart methods whose names read alike
    const char *not_rewritten; // why it ran without probes, or ""; such a method has no hits
    uint32_t token;
    struct coverage_point *points; // never empty
    struct coverage_branch *branches;
    uint32_t traits; // of enum method_trait
    bool is_partial; // some of it was not measured

    // Derived by coverage_summarize, like every `totals` and `lines` below.
    uint32_t file, line; // where it starts
    uint64_t hits;
    uint32_t complexity;         // cyclomatic, from the branches
    struct coverage_line *lines; // by file, then number
    struct coverage_totals totals;
};

// Lambdas, local functions and state machines belong to the class that they were written in.
struct coverage_class {
    const char *name; // "Shop.Cart"
    struct coverage_method *methods;
    struct coverage_line *lines;
    struct coverage_totals totals;
};

struct coverage_module {
    const char *name; // of the assembly
    const char *path;
    struct coverage_class *classes;
    struct coverage_totals totals;
};

struct coverage_file {
    const char *path;            // on this machine if it was found, else as the compiler wrote it
    const char *checksum;        // hex, from the PDB
    const char *source;          // the whole text, or "" when it is not available
    struct coverage_line *lines; // only lines with code, in order, over all modules
    // The numbers of the lines that were left out since they may have run unseen. They are in no
    // total. coverage_summarize sorts them, and drops those that another method or run measured.
    uint32_t *unmeasured_lines;
    struct coverage_totals totals;
};

struct coverage {
    bool has_counts;
    uint64_t unix_seconds; // when it was measured
    struct coverage_module *modules;
    struct coverage_file *files;
    // Full names of the methods that are left out, wholly or in part, since they may have run
    // unseen.
    const char **not_measured;
    uint64_t unmeasured_line_count; // over all files
    struct coverage_totals totals;

    struct arena arena;
};

// A zeroed model is ready for use.
void coverage_deinit(struct coverage *coverage);

// The model's own copy of `text`, made valid UTF-8.
const char *coverage_string(struct coverage *coverage, const char *text);

// Sorts modules, classes and files by name and methods by position, and fills what is derived.
void coverage_summarize(struct coverage *coverage);

// NULL for a line that has no code, or was not measured.
const struct coverage_line *coverage_find_line(const struct coverage_file *file, uint32_t number);

static inline uint64_t coverage_line_key(uint32_t file, uint32_t number)
{
    return (uint64_t)file << 32 | number;
}

// From 0 to 1. Nothing to cover counts as 1.
static inline double coverage_rate(struct coverage_ratio ratio)
{
    return ratio.total ? (double)ratio.covered / (double)ratio.total : 1;
}

// The same from 0 to `scale`, rounded down so that only all of it reads as all.
static inline double coverage_rounded_down(struct coverage_ratio ratio, uint64_t scale)
{
    uint64_t whole_parts = ratio.total ? ratio.covered * scale / ratio.total : scale;
    return (double)whole_parts;
}

static inline void coverage_count(struct coverage_ratio *ratio, uint64_t hits)
{
    ratio->covered += hits > 0;
    ratio->total++;
}

void coverage_count_line(struct coverage_totals *totals, const struct coverage_line *line);
