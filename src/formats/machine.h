// What unwinding needs to know about this processor's code and its PE unwind data, which both the
// JIT and ReadyToRun use on every system. Nothing here allocates.
#pragma once

#include "base/cursor.h"
#include "formats/unwind_rule.h"

// The numbers that DWARF gives these registers.
extern const int dwarf_sp, dwarf_fp, dwarf_return_address;

// The bits of a return address that are the address. The others may hold a signature.
extern const uint64_t code_address_mask;

// An entry of an exception table. All three count from the same base.
struct runtime_function {
    uint32_t start, end, unwind_data;
};

extern const size_t runtime_function_size;

// `image` starts at that base.
struct runtime_function machine_read_function(struct cursor *table, struct span image);

// The unwind data at the start of `bytes`, without what follows it.
struct span machine_unwind_data(struct span bytes);

// The rule at `offset` in a function whose instructions are `code`. An interrupted thread may be
// anywhere; otherwise `offset` is a return address.
struct unwind_rule machine_unwind_rule(struct span unwind_data, struct span code, uint32_t offset,
                                       bool interrupted);

// Whether a function adds itself to the chain of frame pointers: a managed one by its first
// instructions, and a native one by its rule at a call.
bool machine_links_frame(struct span code);
bool machine_rule_links_frame(struct unwind_rule rule);

// Whether the instruction that ends at `offset` could be a call.
bool machine_follows_call(struct span code, uint32_t offset);

// Whether this is the body that takes over a running loop from tier 0, and links to it falsely.
bool machine_is_osr_body(struct span code);

// The address of the first flag that managed code at `start` tests to skip a lone call, or 0. Only
// the beginning is searched.
uint64_t machine_guard_of_call(struct span code, uint64_t start);

// A stub may have pushed a few words before it jumps on. These are the rules to try, in order.
extern const struct unwind_rule stub_rules[];
extern const size_t stub_rule_count;

// Where the kernel saves registers for a signal handler, from the stack pointer that the handler
// returns with.
extern const struct signal_frame {
    uint32_t pc, sp, fp, link;
} signal_frame;

bool machine_returns_from_signal(struct span code, uint32_t offset);
