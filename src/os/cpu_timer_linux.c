// The runtime handles SIGSEGV on an alternate stack too small for a second signal frame, and leaves
// that handler without returning. So a signal of our own would either overflow that stack, or stay
// blocked for ever. The runtime has solved this for SIGRTMIN, with which it stops threads: it holds
// that off until it is back on the thread's own stack. So the timers share that signal.
#include "os/cpu_timer.h"

#include "os/clock.h"
#include "os/cpu_clock_linux.h"
#include "os/guest.h"
#include "os/guest_stack.h"
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void (*interruption_handler)(const struct interruption *);
static struct sigaction runtimes_action;
static uint64_t main_stack_end;

// Both glibc and musl keep a thread's own record just above its stack, except the main thread's.
static uint64_t stack_end_above(uint64_t sp)
{
    uint64_t record = (uintptr_t)pthread_self();
    return record > sp ? record : main_stack_end;
}

static __attribute__((noinline)) void take_sample(const void *context)
{
    KEEP_ERRNO;
    struct interruption interruption = {.registers = registers_of_signal(context),
                                        .cpu_time = clock_thread_cpu(),
                                        .thread = guest_thread_id()};
    interruption.stack_end = stack_end_above(interruption.registers.sp);
    prctl(PR_GET_NAME, interruption.thread_name);
    interruption_handler(&interruption);
}

// While this runs the signal is blocked, so the runtime cannot park a thread that holds ring space.
static void on_signal(int number, siginfo_t *details, void *context)
{
    if (details->si_code == SI_TIMER && details->si_value.sival_ptr == &runtimes_action)
        take_sample(context);
    else if (runtimes_action.sa_flags & SA_SIGINFO)
        runtimes_action.sa_sigaction(number, details, context);
    else if (runtimes_action.sa_handler != SIG_DFL && runtimes_action.sa_handler != SIG_IGN)
        runtimes_action.sa_handler(number);
}

// Native libraries may have handlers on small stacks too.
static void keep_off_alternate_stacks(void)
{
    struct sigaction action;
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (sigaction(number, NULL, &action) == 0 && (action.sa_flags & SA_ONSTACK) &&
            !sigismember(&action.sa_mask, SIGRTMIN)) {
            sigaddset(&action.sa_mask, SIGRTMIN);
            sigaction(number, &action, NULL);
        }
    }
}

bool cpu_timers_init(void (*handler)(const struct interruption *))
{
    keep_off_alternate_stacks();
    if (interruption_handler)
        return true;
    main_stack_end = getauxval(AT_RANDOM); // above the frames, and below the environment's text
    if (sigaction(SIGRTMIN, NULL, &runtimes_action) != 0)
        return false;
    struct sigaction action = runtimes_action;
    action.sa_sigaction = on_signal;
    action.sa_flags |= SA_SIGINFO | SA_RESTART;
    if (sigaction(SIGRTMIN, &action, NULL) == 0)
        interruption_handler = handler;
    return interruption_handler;
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

// These are bare system calls because older C libraries keep the wrappers in librt.
bool cpu_timer_start(uint32_t thread, uint64_t period, int *timer, uint64_t *cpu_time)
{
    struct {
        union sigval value;
        int signal, notify, thread;
        char reserved[44];
    } event = {{.sival_ptr = &runtimes_action}, SIGRTMIN, SIGEV_THREAD_ID, (int)thread};
    if (!guest_thread_cpu_time(thread, cpu_time) ||
        syscall(SYS_timer_create, cpu_clock_of(thread), &event, timer) != 0)
        return false;

    // A thread that lives for less than a period still gets its fair chance of a sample.
    uint64_t phase = period > clock_tick() ? clock_now() * 2654435761U % period : 0;
    struct itimerspec schedule = {timespec_of(period), timespec_of(phase + 1)};
    if (syscall(SYS_timer_settime, *timer, 0, &schedule, NULL) == 0)
        return true;
    cpu_timer_stop(*timer);
    return false;
}

void cpu_timer_stop(int timer)
{
    syscall(SYS_timer_delete, timer);
}
