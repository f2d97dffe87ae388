// What every report and export starts from: a profile, the samples chosen from it, and their weight
// by stack.
#pragma once

#include "profile/symbolize.h"
#include "views/output.h"

struct selection {
    enum profile_event event;
    const char *thread; // a thread's ID, or a pattern that occurs in its name; NULL for all
    const char *
        function; // a pattern that occurs in the name of one of the stack's functions; NULL for all
    uint64_t from, to; // `to` is not included, and 0 means the end
};

struct view_options {
    size_t top;         // the most rows of a flat table; 0 for all
    double min_percent; // a tree leaves out smaller branches
    bool lines;         // frames carry their source line
    bool no_source;
};

struct stack_links {
    uint32_t first_child, next_sibling;
};

struct view {
    const struct profile *profile;
    const struct profile_symbols *symbols; // the caller sets these two after view_init
    struct view_options options;

    struct selection selection;
    enum unit unit;   // of every weight
    uint64_t weight;  // of the selected samples
    uint64_t whole;   // the same without the function pattern: what percentages are of
    uint64_t samples; // observations behind `weight`; in a traced profile, calls

    // By stack.
    bool *reached; // some selected sample passes through it
    uint64_t *self;
    uint64_t *calls;           // NULL unless the profile has calls
    struct stack_links *links; // between the reached stacks; 0 ends a list

    const char **function_names; // qualified where two functions would read the same
    // By frame. Rows of the function table with one name and module count as the first of them.
    uint32_t *function_of;
    // By module: its name, and what tells it from any other of that name, as "Lib.dll (2.0.0.0)".
    const char **module_labels;

    // Private.
    bool *thread_chosen, *function_matches, *stack_matches, *function_has_twin;
    struct arena arena;
};

// A view of `report`, and a format of `export`. On failure neither has written anything.
typedef bool report_writer(const struct view *view, struct output *out, struct error *error);
typedef bool export_writer(const struct view *view, FILE *stream, struct error *error);

// `cpu`, or else the first event that has samples.
enum profile_event default_event(const struct profile *profile);
bool profile_has_samples(const struct profile *profile, enum profile_event event);

// Borrows the profile and the selection's strings.
void view_init(struct view *view, const struct profile *profile, const struct selection *selection);
void view_deinit(struct view *view);

// By frame: whether a selected sample passes through it. The caller frees it.
bool *reached_frames(const struct view *view);

// Frees what is kept by stack, for a caller that has summed all it needs.
void view_drop_stacks(struct view *view);

// False, with the reason, when no sample is selected.
bool view_has_samples(const struct view *view, struct error *error);

// Whether a thread at a moment lies inside the selection, whatever the event and function.
static inline bool view_covers(const struct view *view, uint32_t thread, uint64_t time)
{
    return view->thread_chosen[thread] && time >= view->selection.from &&
           (!view->selection.to || time < view->selection.to);
}

static inline bool view_selects(const struct view *view, const struct profile_sample *sample)
{
    return sample->event == view->selection.event &&
           view_covers(view, sample->thread, sample->time) &&
           (!view->stack_matches || view->stack_matches[sample->stack]);
}

// Whether the function's own name fits the selection's pattern; true when there is none.
static inline bool view_matches(const struct view *view, uint32_t function)
{
    return !view->function_matches || view->function_matches[function];
}

// A depth-first walk that enters and leaves each stack that selected samples pass through:
//     for (struct stack_walk walk = {0}; view_walk(view, &walk);)
struct stack_walk {
    uint32_t stack;
    bool leaving; // set it on entering to pass over the stack's callees
};

static inline bool view_walk(const struct view *view, struct stack_walk *walk)
{
    const struct stack_links *links = &view->links[walk->stack];
    uint32_t next = walk->leaving ? links->next_sibling : links->first_child;
    if (!next && walk->leaving)
        walk->stack = view->profile->stacks[walk->stack].parent;
    else if (next)
        walk->stack = next;
    walk->leaving = !next;
    // A sibling lies anywhere in the tables, and waiting for memory would be most of the walk.
    uint32_t sibling = view->links[next].next_sibling;
    if (sibling) {
        __builtin_prefetch(&view->links[sibling]);
        __builtin_prefetch(&view->self[sibling]);
        __builtin_prefetch(&view->profile->stacks[sibling]);
    }
    return walk->stack != 0;
}

// The length of the selected range of time.
uint64_t view_duration(const struct view *view);

// How many samples at the nominal rate, or else how many observations, the selection stands for.
uint64_t view_sample_count(const struct view *view);
