#include "os/guest_stack.h"

#include "os/clock.h"
#include "os/cpu_clock_linux.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    GUESSED_STACK = 256 * 1024
};

uint64_t guest_own_stack_end(uint64_t sp)
{
    static _Thread_local uint64_t start, end;
    pthread_attr_t attributes;
    if (!end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *base;
        size_t size;
        if (pthread_attr_getstack(&attributes, &base, &size) == 0) {
            end = (uintptr_t)base + size;
            // musl gives only the part that the main thread has used so far.
            start = end - (size > 8 << 20 || syscall(SYS_gettid) != getpid() ? size : 8 << 20);
        }
        pthread_attr_destroy(&attributes);
    }
    return sp >= start && sp < end ? end : 0;
}

bool guest_thread_cpu_time(uint32_t thread, uint64_t *cpu_time)
{
    struct timespec used;
    if (clock_gettime(cpu_clock_of(thread), &used) != 0)
        return false;
    *cpu_time = (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
    return true;
}

// glibc gives the kernel an address in each thread's own record, which lies just above its stack.
static uint64_t stack_end_of(uint32_t thread, uint64_t sp)
{
    if (thread == (uint32_t)getpid())
        return getauxval(AT_RANDOM);
    uintptr_t record = 0;
    size_t size;
    syscall(SYS_get_robust_list, thread, &record, &size);
    return record > sp ? record : sp + GUESSED_STACK;
}

bool guest_waiting_thread(uint32_t thread, struct registers *registers, uint64_t *stack_end)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%u/syscall", thread);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    // A process with file capabilities may not read this. Its CPU time still tells if it waits.
    *registers = (struct registers){0};
    *stack_end = 0;
    if (file < 0)
        return true;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = 0;
    // "running", or the number and arguments of a system call and then SP and PC.
    char *pc = strrchr(text, ' ');
    if (!pc)
        return false;
    *pc++ = 0;
    const char *sp = strrchr(text, ' ');
    *registers = (struct registers){strtoull(pc, NULL, 16), sp ? strtoull(sp, NULL, 16) : 0};
    *stack_end = stack_end_of(thread, registers->sp);
    return registers->sp;
}
