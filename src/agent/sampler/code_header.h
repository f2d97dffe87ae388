// The runtime keeps a header before each method that it compiles, which leads to its unwind data,
// its native-to-IL map and its inline tree. The profiling interface gives only the map, at the
// price of kilobytes a method, and the tree would take an event session that slows every start.
// The layout is private, so it is read only on known runtimes, only in ways that cannot fault, and
// believed only where it names the function that it should.
#pragma once

#include "agent/sampler/sampler.h"

struct code_header {
    struct span functions; // exception table entries: the body's, then the funclets'
    uint32_t body_start;
    struct span heap; // what those entries count from; only their unwind data is really there
    struct span inline_tree, bounds;

    uint8_t *header_copy, *unwind_copy, *debug_copy;
};

struct code_body {
    clr_id function;
    uintptr_t start;
    uint64_t header_address; // the word before the code
    bool is_dynamic;
    bool may_be_freed; // at any moment
};

// What cannot be believed is left empty.
void code_header_read(struct code_header *header, const struct code_body *body);
void code_header_deinit(struct code_header *header);

// The contents of CODE_PART_UNWIND.
void code_header_add_unwind_data(const struct code_header *header, struct packet *packet);
