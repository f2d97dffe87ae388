// Unwinding code that has neither unwind data nor frame pointers, such as musl: its instructions
// are followed to a return, to see what they take off the stack.
#pragma once

#include "base/span.h"
#include "formats/unwind_rule.h"

// The rule at `offset` in `code`, which may hold many functions. Unknown if no path returns.
struct unwind_rule code_flow_rule(struct span code, uint32_t offset, bool follows_call);

// What follows is between code_flow.c and each processor's decoder.

enum flow {
    FLOW_STOPS, // or goes where we cannot follow
    FLOW_CONTINUES,
    FLOW_CALLS,
    FLOW_BRANCHES,
    FLOW_JUMPS,
    FLOW_RETURNS
};

enum pointer_change {
    POINTERS_KEPT,
    FP_FROM_SP, // plus `displacement`
    SP_FROM_FP,
    SP_UNKNOWN
};

// A transfer of the caller's frame pointer or the return address, to or from the stack.
struct transfer {
    enum {
        NOT_MOVED,
        STORED,
        LOADED
    } kind;
    int32_t at; // above the stack pointer
};

// The parts happen in this order.
struct instruction {
    enum flow flow;
    uint32_t size;
    enum pointer_change change;
    int32_t displacement;
    struct transfer fp, return_address;
    int32_t freed; // added to the stack pointer
    int64_t jump;  // from the instruction's start
};

struct instruction instruction_decode(struct span code, uint64_t offset);
