// The selected stacks merged into a tree in which frames with one key are one node.
#pragma once

#include "views/view.h"

struct tree_node {
    uint32_t key;
    uint32_t frame; // one of those merged
    uint32_t depth; // 0 at a root
    uint64_t total;
    uint64_t self;    // going up: of samples that end in the root function
    uint64_t calls;   // going up: of the root function, by this path
    uint64_t inlined; // the part of `total` in which this frame was inlined
};

struct tree_request {
    const uint32_t *key_of; // by frame
    size_t key_count;
    bool upward;     // children are callers, and the roots are leaves
    bool from_match; // the roots are the functions that match the selection's pattern instead
    bool by_key;     // siblings come in order of their keys, not heaviest first
    uint64_t least;  // a branch with a smaller total is left out
    void (*visit)(void *context, const struct tree_node *node);
    void *context;
};

// Visits each node before its children. It uses no recursion.
void call_tree_visit(const struct view *view, const struct tree_request *request);
