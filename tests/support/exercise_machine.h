// Asks all that unwinding may ask of a function, for each processor's fuzzer.
#pragma once

#include "base/memory.h"
#include "formats/code_flow.h"
#include "formats/frame_layout.h"
#include "formats/machine.h"

// The input is an offset in the code, flags, the size of the unwind data, that data, and the code.
static inline void exercise_machine(struct span input)
{
    struct cursor in = cursor_of(input);
    uint32_t offset = cursor_u16(&in), height;
    bool interrupted = cursor_u8(&in) & 1;
    struct span bytes = cursor_bytes(&in, cursor_u8(&in)), code = cursor_rest(&in);
    struct span data = machine_unwind_data(bytes);
    if (data.size > bytes.size || code_flow_rule(code, offset, !interrupted).frame_size < 0)
        abort();
    machine_rule_links_frame(machine_unwind_rule(data, code, offset, interrupted));
    machine_follows_call(code, offset);
    machine_returns_from_signal(code, offset);
    machine_links_frame(code);
    machine_is_osr_body(code);
    machine_guard_of_call(code, offset);
    frame_pointer_height(code, &height);
    in = cursor_of(code);
    machine_read_function(&in, bytes);
}
