// The runtime's "rich debug info" for one compiled method: the tree of what was inlined into it,
// and a map from native code to places in that tree. See vm/debuginfostore.cpp in dotnet/runtime.
// It never allocates, so the agent may use it too.
#pragma once

#include "formats/bit_reader.h"

// Node 0 is the method itself, so as a link it means "none".
struct inline_node {
    uint64_t method;   // the runtime's ID of the function
    int32_t il_offset; // of the call, in the parent
    uint32_t first_child, next_sibling;
};

struct inline_mapping {
    uint32_t native_offset;
    uint32_t node;
    int32_t il_offset; // in that node's method
};

// Most fields are stored as changes from the entry before, so the latest of each is kept here.
struct inline_reader {
    struct bit_reader bits;
    uint32_t nodes_left, mappings_left;
    struct inline_node node;
    struct inline_mapping mapping;
};

struct inline_reader inline_reader_of(struct span bytes);
// Read all the nodes, then the mappings, which come in the order of their native offsets.
bool inline_next_node(struct inline_reader *reader);
bool inline_next_mapping(struct inline_reader *reader);
