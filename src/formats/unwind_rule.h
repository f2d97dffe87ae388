// How to get from one instruction to its function's caller, whatever format that came from.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum unwind_base {
    UNWIND_UNKNOWN,
    UNWIND_FROM_SP,
    UNWIND_FROM_FP,
    UNWIND_ROOT,  // there is no caller
    UNWIND_SIGNAL // the interrupted registers lie on the stack
};

// The caller's stack pointer is the base register plus `frame_size`. The two slots are offsets
// from there, and so negative; 0 means that the value is still in its register.
struct unwind_rule {
    enum unwind_base base;
    int32_t frame_size;
    int32_t return_slot;
    int32_t fp_slot;
    bool fp_slot_is_zero; // Windows lets a function save registers in its caller's frame too
};

// For a frame pointer that points to the caller's, with the return address above it.
#define UNWIND_BY_FRAME_POINTER ((struct unwind_rule){UNWIND_FROM_FP, 16, -8, -16})
