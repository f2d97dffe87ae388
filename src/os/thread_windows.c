#include "os/thread.h"

#include "os/thread_windows.h"

NTSYSAPI BOOLEAN NTAPI RtlDllShutdownInProgress(void);

void thread_lock(struct thread_lock *lock)
{
    // Windows ends a process by killing its other threads, whatever locks they hold.
    if (!TryAcquireSRWLockExclusive((SRWLOCK *)lock->storage) && !RtlDllShutdownInProgress())
        AcquireSRWLockExclusive((SRWLOCK *)lock->storage);
}

void thread_unlock(struct thread_lock *lock)
{
    ReleaseSRWLockExclusive((SRWLOCK *)lock->storage);
}

void thread_name_of(HANDLE thread, char *name, size_t capacity)
{
    struct {
        UNICODE_STRING text;
        wchar_t storage[256];
    } facts;
    ULONG size = 0;
    // It converts as many whole characters as fit.
    if (NtQueryInformationThread(thread, THREAD_NAME_FACTS, &facts, sizeof facts, NULL) == 0 &&
        facts.text.Length)
        RtlUnicodeToUTF8N(name, (ULONG)capacity - 1, &size, facts.text.Buffer, facts.text.Length);
    name[min_u64(size, capacity - 1)] = 0;
}

void thread_own_name(char *name, size_t capacity)
{
    thread_name_of(GetCurrentThread(), name, capacity);
}

bool thread_exit_hook_init(struct thread_exit_hook *hook, void (*run)(void *))
{
    hook->key = FlsAlloc(run);
    return hook->key != FLS_OUT_OF_INDEXES;
}

void thread_exit_hook_arm(const struct thread_exit_hook *hook, void *value)
{
    FlsSetValue((DWORD)hook->key, value);
}
