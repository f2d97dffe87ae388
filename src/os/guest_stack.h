// Finding the stacks of this process's threads without interrupting any. For the agent.
#pragma once

#include "os/registers.h"
#include <stdbool.h>

// The registers that the present function's caller will have when it returns.
#define CALLER_REGISTERS                                                                          \
    ((struct registers){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
                        *(const uint64_t *)__builtin_frame_address(0)})

// Where the calling thread's stack ends, if `sp` lies in it; else 0. All between them is readable.
uint64_t guest_own_stack_end(uint64_t sp);

// The CPU time that a thread has used. False when it has ended.
bool guest_thread_cpu_time(uint32_t thread, uint64_t *cpu_time);

// False when the thread is running, or ready to. A register that the system does not tell is 0.
// The thread's frames lie below `stack_end`, but not all that is need be readable.
bool guest_waiting_thread(uint32_t thread, struct registers *registers, uint64_t *stack_end);
