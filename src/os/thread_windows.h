// Facts about threads by their handles. Safe in the agent.
#pragma once

#include "os/registers.h"
#include "os/system_windows.h"
#include <winternl.h>

#define THREAD_NAME_FACTS ((THREADINFOCLASS)38)
#define THREAD_SCHEDULER_FACTS ((THREADINFOCLASS)40)

NTSYSAPI LONG NTAPI RtlUnicodeToUTF8N(char *out, ULONG capacity, ULONG *written,
                                      const wchar_t *text, ULONG size);

// Leaves "" when the thread has no name.
void thread_name_of(HANDLE thread, char *name, size_t capacity);

// The thread that stands in for CPU timers, or 0. Its work is not the program's.
uint32_t cpu_timers_thread(void);

// A thread of this process that can be paused.
struct own_thread {
    HANDLE handle;
    const NT_TIB *block; // holds the bounds of its stack
};

// False when the thread has ended. The caller closes the handle.
bool own_thread_init(struct own_thread *thread, uint32_t id);

struct pause {
    struct registers registers;
    uint64_t stack_end;
    bool is_waiting;
};

// Between these two the thread may hold any lock, the heap's and the loader's included. So only
// system calls and plain copying are safe; even asking Windows to unwind deadlocks.
bool own_thread_pause(const struct own_thread *thread, struct pause *pause);
void own_thread_resume(const struct own_thread *thread);
