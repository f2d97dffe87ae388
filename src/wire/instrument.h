// What the instrumenting agent and the recorder say to each other.
//
// As each module loads, the agent sends MESSAGE_MODULE and waits. The recorder answers with
// MESSAGE_SKIP or MESSAGE_PLAN, after a MESSAGE_WANT_IMAGE and its MESSAGE_IMAGE if the file is not
// what was loaded. All results stay in shared memory, so nothing depends on how a process ends.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// The first letter of INSTRUMENTER_VARIABLE. The channel's address follows.
enum instrument_mode {
    MODE_HITS = 'h',
    MODE_COUNTS = 'c',
    MODE_TRACE = 't'
};

enum instrument_message_type {
    MESSAGE_MODULE,     // a struct module_message, with the module's file if it has one
    MESSAGE_WANT_IMAGE, // a struct want_image_message
    MESSAGE_IMAGE,      // with a memory file
    MESSAGE_SKIP,
    MESSAGE_PLAN,    // with a memory file that starts with a struct plan_header
    MESSAGE_APPLIED, // the plan is in force
    MESSAGE_REFUSED, // the runtime turned down the method `token`
    MESSAGE_GAVE_UP, // no answer came within PATIENCE_SECONDS, so it asks for no more plans
    MESSAGE_ARENA    // with a memory file that starts with a struct arena_header
};

struct instrument_message {
    uint32_t type;
    uint32_t plan, token;
};

enum {
    PATIENCE_SECONDS = 60, // far beyond planning the largest module on a busy machine
    MODULE_HEADER_SIZE = 1024,
    MODULE_PATH_CAPACITY = 4096,
    MAX_IMAGE_PARTS = 32,
    MAX_PLANS = 4096
};

// Sent only as far as the path's NUL.
struct module_message {
    uint32_t type;
    uint32_t is_flat;
    uint8_t header[MODULE_HEADER_SIZE]; // the first bytes of the loaded image
    uint16_t path[MODULE_PATH_CAPACITY];
};

// Says how to put the loaded image back into the layout of a file.
struct want_image_message {
    uint32_t type;
    uint32_t size, part_count;
    struct image_part {
        uint32_t from, to, size;
    } parts[MAX_IMAGE_PARTS];
};

// A plan serves every process that loads the module. Its parts are given as offsets from its start.
struct plan_header {
    uint32_t zero; // for code that needs a 0 that the JIT cannot see
    uint32_t id;
    uint32_t method_count, counter_count;
    uint32_t methods, relocations, map, bytes;
    uint32_t counters; // a byte each in MODE_HITS; 8 bytes each in MODE_COUNTS
};

struct plan_range {
    uint32_t first, count;
};

// In the order of their tokens.
struct plan_method {
    uint32_t token;
    uint32_t trace_id;
    struct plan_range body, locals; // of `bytes`; the locals are a new signature, or empty
    struct plan_range relocations, map;
};

enum relocation_kind {
    // The eight-byte operand of `ldc.i8`:
    RELOCATE_COUNTER,  // a counter's number, to become its address
    RELOCATE_HIT,      // the same, in a probe of HIT_PROBE_SIZE bytes that may be blanked once hit
    RELOCATE_PLAN,     // the address of the plan
    RELOCATE_COUNTERS, // native int (native int): from a plan, this thread's own counters
    RELOCATE_ENTER,    // void (native int): takes a trace_id
    RELOCATE_LEAVE,    // likewise
    // The token of `calli`:
    RELOCATE_SIGNATURE
};

enum {
    HIT_PROBE_SIZE = 12
};

struct plan_relocation {
    uint32_t offset; // in the method's body
    uint32_t kind;
};

// The runtime's COR_IL_MAP.
struct plan_map_entry {
    uint32_t old_offset, new_offset, accurate;
};

// Each process writes its counts or calls to one arena, whose pages cost nothing until used.
// Blocks refer to each other by their offset in it.
enum {
    ARENA_SIZE = 1 << 30,
    ARENA_ALIGNMENT = 64, // so that no two threads write to one cache line
    MAX_TRACE_IDS = 1 << 20
};

struct arena_header {
    _Atomic uint64_t used;
    _Atomic uint32_t last_block; // the head of a list of struct probe_block
    _Atomic uint32_t overflowed;
    // What a pair of trace probes costs in ticks, inside the interval that it times and in all.
    double inner_cost, whole_cost;
    // Calls that found no room in the tree, by trace_id.
    _Atomic uint64_t unplaced_calls[MAX_TRACE_IDS];
};

// Followed by `count` counters of one plan, or by `count` struct trace_node of one thread.
struct probe_block {
    _Alignas(ARENA_ALIGNMENT) uint32_t previous;
    uint32_t count;
    uint32_t owner; // the plan or the thread
    char thread_name[32];
};

enum {
    TRACE_ID_ROOT = 0, // a thread's root, which has no parent, or a node that is not yet used
    TRACE_ID_JIT = 1,
    FIRST_TRACE_ID = 2
};

// One path of calls on one thread. A parent comes before its children.
struct trace_node {
    uint32_t id;
    uint32_t parent;
    uint32_t child;       // the root of a binary trie of the children, keyed on the bits of `id`
    uint32_t siblings[2]; // this node's branches in its parent's trie
    uint64_t calls;
    uint64_t ticks;   // of the calls that have ended
    uint64_t entered; // when the running call began, or 0
};
