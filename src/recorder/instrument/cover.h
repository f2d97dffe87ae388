// Coverage as an instrumenter: which modules to cover, and what their counters stand for.
#pragma once

#include "recorder/instrument/counter_placement.h"
#include "recorder/instrument/session.h"

#define NO_COUNTER UINT32_MAX

enum {
    // Reports have a row for each line of a statement, so a damaged PDB must not claim millions.
    LONGEST_STATEMENT = 100000
};

struct covered_document {
    char *path; // on this machine if it was found; NULL for a document that is left out
    char *checksum;
    struct buffer text;
    bool is_generated; // and left out for that
    bool has_changed;  // the file at `path` is not the one that was compiled
    char *unread_path; // in place of `path`, for F# that is left out for want of its text
};

struct covered_point {
    struct sequence_point at;
    uint32_t counter;   // NO_COUNTER in a method that was refused
    uint32_t lines_cut; // from the end of `at`, since its counter says nothing about them
};

// Edges with the same decision and target are adjacent, and add up to one outcome.
struct covered_edge {
    uint32_t document, line;
    uint32_t decision_offset, target_offset;
    uint32_t counter;
};

// What the F# compiler did with a method's source, apart from making the method.
struct copying {
    bool is_copied; // or may be, into callers that do not keep its lines
    bool is_twin;   // it repeats statements of another method, and is reported as part of that one
    const struct covered_method *next_twin;
};

struct covered_method {
    uint32_t token;
    struct plan_range points, edges; // of its module's
    struct copying copying;
};

// Lists are stb_ds arrays.
struct covered_module {
    struct guest_module *guest;
    struct covered_document *documents; // by row of the PDB
    struct covered_method *methods;
    struct covered_point *points;
    struct covered_edge *edges;
    struct counter_sum *sums;
    uint64_t *hits; // by counter
    uint32_t counter_count;
};

// Patterns that the user typed, and whether each has matched. Both are stb_ds arrays.
struct pattern_list {
    const char **patterns;
    bool *matched;
};

// How likely it is that a module which cannot be covered is the user's.
enum ownership {
    OWNERSHIP_IRRELEVANT, // it would be left out anyway
    OWNERSHIP_UNLIKELY,
    OWNERSHIP_LIKELY,
    OWNERSHIP_BUILT_HERE
};

struct passed_module {
    char *name, *path, *why;
    enum ownership ownership;
    bool is_missed; // it is the user's, and no copy of it is covered; known once the run has ended
};

struct cover {
    struct instrumenter instrumenter;
    struct instrument_session *session;
    bool includes_tests, includes_generated;
    struct pattern_list excluded_files, excluded_attributes;

    struct covered_module *modules;    // stb_ds array, by plan_id
    char **own_folders;                // where the user's assemblies were loaded from
    struct passed_module *passed_over; // a row for each copy, apart from those of .NET itself
    bool counts_are_low;               // a process ran out of room for its threads' counters
};

void cover_init(struct cover *cover, struct instrument_session *session, bool counts,
                bool includes_generated);
void cover_deinit(struct cover *cover);

// Borrows `pattern`.
void pattern_list_add(struct pattern_list *list, const char *pattern, bool may_match_nothing);

// The steps of a run, for cover.c.
bool cover_wants(struct instrumenter *self, struct guest_module *module);
void cover_leave_out(struct cover *cover, const struct guest_module *module, const char *why);
void cover_read_documents(struct cover *cover, struct covered_module *module);
void cover_plan_methods(struct cover *cover, struct covered_module *module,
                        struct plan_builder *plan);
void cover_finish_choosing(struct cover *cover);
