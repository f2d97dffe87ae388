// What views call functions, frames and threads.
#pragma once

#include "views/string_numbers.h"
#include "views/view.h"

// Fills in the view's `function_names`, `function_of` and `module_labels`; part of view_init.
void view_resolve_names(struct view *view);

static inline const char *function_name(const struct view *view, uint32_t function)
{
    return view->function_names[function];
}

static inline const struct profile_module *function_module(const struct view *view,
                                                           uint32_t function)
{
    return &view->profile->modules[view->profile->functions[function].module];
}

static inline const char *function_module_label(const struct view *view, uint32_t function)
{
    return view->module_labels[view->profile->functions[function].module];
}

// A name that stands without a column for the module or the kind. It gains " [Lib.dll (2.0.0.0)]"
// when another version of the assembly has the same function, and " [GC]", " [JIT]" or
// " [runtime]" when it is only an address in the runtime.
void append_function_label(struct buffer *out, const struct view *view, uint32_t function,
                           enum code_kind kind);

// What follows the name of a function of whose `total` weight a part was `inlined`.
static inline const char *inlining_note(uint64_t inlined, uint64_t total)
{
    if (!inlined)
        return "";
    return inlined >= total ? " [inlined]" : " [partly inlined]";
}

// A pattern less the labels for inlining and for the kind of code, with which it may have been
// copied from a report. The caller frees it.
char *pattern_without_labels(const char *pattern);
// Whether the pattern occurs in the function's name. One with " [" may go on into its module's
// label.
bool function_fits(const struct view *view, uint32_t function, const char *pattern);
// Likewise for a module's name, and " (".
bool module_fits(const struct profile *profile, uint32_t module, const char *pattern);

// Its name, or "thread 1234".
void append_thread_name(struct buffer *out, const struct profile_thread *thread);

// The distinct labels of the frames that selected samples pass through, numbered from 0. Each is
// its function's label, then " [inlined]", and with the `lines` option " File.cs:12" or " IL_001a".
struct frame_labels {
    uint32_t *number_of; // by frame
    struct string_numbers texts;
    uint32_t *first_frames; // by label, in an stb_ds array
};

void frame_labels_init(struct frame_labels *labels, const struct view *view);
void frame_labels_deinit(struct frame_labels *labels);
