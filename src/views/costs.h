// The selected weight, summed by function, module, line or any other grouping of frames.
#pragma once

#include "views/view.h"

struct cost {
    uint32_t key;
    bool seen;      // some selected sample passes through it
    uint64_t self;  // of samples whose leaf it is
    uint64_t total; // of samples that pass through it, however many times
    uint64_t calls;
};

// `key_of` gives each frame a key below `key_count`. The result is an stb_ds array indexed by key.
struct cost *costs_by_key(const struct view *view, const uint32_t *key_of, size_t key_count);
struct cost *costs_by_function(const struct view *view);
struct cost *costs_by_module(const struct view *view);
struct cost *costs_by_kind(const struct view *view);

// Drops the keys that were not seen, and sorts the rest by falling self, then total.
void costs_rank(struct cost *costs);

// By function: the kind of code in which most of its time went. The caller frees it.
enum code_kind *function_kinds(const struct view *view);
