#include "os/guest_stack.h"

#include "os/peek.h"
#include "os/thread_windows.h"
#include "os/time_windows.h"

enum {
    SYSTEM_CALL_STUB_SIZE = 32,
    STATE_WAITING = 5
};

struct thread_basics {
    LONG exit_status;
    const NT_TIB *block;
    CLIENT_ID id;
    ULONG_PTR affinity;
    LONG priority, base_priority;
};

NTSYSAPI void NTAPI RtlAcquirePebLock(void);
NTSYSAPI void NTAPI RtlReleasePebLock(void);

static uintptr_t waiting_calls[16];

// At load time, since this takes the loader's lock.
__attribute__((constructor)) static void find_waiting_calls(void)
{
    static const char *const names[] = {
        "NtWaitForSingleObject",    "NtWaitForMultipleObjects", "NtSignalAndWaitForSingleObject",
        "NtWaitForAlertByThreadId", "NtWaitForKeyedEvent",      "NtWaitForWorkViaWorkerFactory",
        "NtRemoveIoCompletion",     "NtRemoveIoCompletionEx",   "NtDelayExecution"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        waiting_calls[i] = (uintptr_t)system_function(L"ntdll.dll", names[i]);
}

static bool is_in_waiting_call(uint64_t pc)
{
    for (size_t i = 0; i < COUNT_OF(waiting_calls); i++)
        if (pc - waiting_calls[i] < SYSTEM_CALL_STUB_SIZE)
            return true;
    return false;
}

bool own_thread_init(struct own_thread *thread, uint32_t id)
{
    DWORD rights = THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION;
    *thread = (struct own_thread){OpenThread(rights, FALSE, id)};
    struct thread_basics basics;
    // The ID may have passed to a thread of another process.
    if (thread->handle &&
        NtQueryInformationThread(thread->handle, ThreadBasicInformation, &basics, sizeof basics,
                                 NULL) == 0 &&
        (uintptr_t)basics.id.UniqueProcess == GetCurrentProcessId() &&
        basics.exit_status == (LONG)STILL_ACTIVE) {
        thread->block = basics.block;
        return true;
    }
    close_handle(&thread->handle);
    thread->handle = NULL;
    return false;
}

bool own_thread_pause(const struct own_thread *thread, struct pause *pause)
{
    SYSTEM_THREADS scheduler;
    bool has_state = NtQueryInformationThread(thread->handle, THREAD_SCHEDULER_FACTS, &scheduler,
                                              sizeof scheduler, NULL) == 0;
    // ExitProcess takes this lock before it kills the other threads. If it killed this one during a
    // pause, the exiting thread might never be resumed.
    RtlAcquirePebLock();
    if (SuspendThread(thread->handle) == (DWORD)-1) {
        RtlReleasePebLock();
        return false;
    }
    CONTEXT context;
    context.ContextFlags = CONTEXT_CONTROL;
    context.ContextFlags |= CONTEXT_INTEGER;
    *pause = (struct pause){0};
    if (!GetThreadContext(thread->handle, &context) ||
        !peek_memory(0, (uintptr_t)&thread->block->StackBase, sizeof pause->stack_end,
                     &pause->stack_end)) {
        own_thread_resume(thread);
        return false;
    }
    pause->registers = registers_of_signal(&context);
    pause->is_waiting =
        has_state ? (int)scheduler.State == STATE_WAITING : is_in_waiting_call(pause->registers.pc);
    return true;
}

void own_thread_resume(const struct own_thread *thread)
{
    ResumeThread(thread->handle);
    RtlReleasePebLock();
}

uint64_t guest_own_stack_end(uint64_t sp)
{
    ULONG_PTR start, end;
    GetCurrentThreadStackLimits(&start, &end);
    return sp >= start && sp < end ? end : 0;
}

bool guest_thread_cpu_time(uint32_t thread, uint64_t *cpu_time)
{
    struct own_thread own;
    if (!own_thread_init(&own, thread))
        return false;
    *cpu_time = thread_cpu_time(own.handle);
    CloseHandle(own.handle);
    return true;
}

bool guest_waiting_thread(uint32_t thread, struct registers *registers, uint64_t *stack_end)
{
    struct own_thread own;
    struct pause pause = {0};
    if (thread == GetCurrentThreadId() || !own_thread_init(&own, thread))
        return false;
    if (own_thread_pause(&own, &pause))
        own_thread_resume(&own);
    CloseHandle(own.handle);
    *registers = pause.registers;
    *stack_end = pause.stack_end;
    return pause.is_waiting;
}
