#include "os/cpu_timer.h"

#include "os/clock.h"
#include "os/cpu_clock_linux.h"
#include "os/guest.h"
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void (*interruption_handler)(const struct interruption *);
static int timer_signal;
static _Atomic bool timers_run;
static uint64_t main_stack_end;

// Both glibc and musl keep a thread's own record just above its stack, except the main thread's.
static uint64_t stack_end_above(uint64_t sp)
{
    uint64_t record = (uintptr_t)pthread_self();
    // An emulator may put the main thread's stack below its record.
    bool is_main = record < sp || (sp < main_stack_end && main_stack_end < record);
    return is_main ? main_stack_end : record;
}

static void on_timer_signal(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details;
    KEEP_ERRNO;
    struct interruption interruption = {.registers = registers_of_signal(context),
                                        .cpu_time = clock_thread_cpu(),
                                        .thread = guest_thread_id()};
    interruption.stack_end = stack_end_above(interruption.registers.sp);
    prctl(PR_GET_NAME, interruption.thread_name);
    interruption_handler(&interruption);
}

// Programs and the runtime take real-time signals from the bottom; debuggers take the very top.
static int find_unused_signal(void)
{
    struct sigaction action;
    for (int number = SIGRTMAX - 4; number > SIGRTMIN; number--)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            return number;
    return 0;
}

// The runtime handles SIGSEGV on an alternate stack too small for a second signal frame, so our
// signal is blocked there. But it leaves that handler by throwing, which would keep it blocked for
// good. It does unblock its own activation signal, SIGRTMIN, as soon as it is back on the thread's
// stack. So each fault queues one of those, whose handler unblocks ours. (The exception callbacks
// would be simpler, but with them on, .NET 9 and 10 can hand a handler the wrong object. Nor can
// the timers use SIGRTMIN itself, which is fatal once the runtime has begun to abort.)
static struct sigaction runtime_fault, runtime_activation;

static void on_fault(int number, siginfo_t *details, void *context)
{
    static siginfo_t reminder = {.si_code = SI_QUEUE, .si_value.sival_ptr = &timer_signal};
    int kept = errno;
    if (timers_run)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), guest_thread_id(), SIGRTMIN, &reminder);
    errno = kept;
    runtime_fault.sa_sigaction(number, details, context);
}

static void on_activation(int number, siginfo_t *details, void *context)
{
    if (details->si_code == SI_QUEUE && details->si_value.sival_ptr == &timer_signal)
        sigdelset(&((ucontext_t *)context)->uc_sigmask, timer_signal);
    else
        runtime_activation.sa_sigaction(number, details, context);
}

static bool wrap_handler(int number, void (*wrapper)(int, siginfo_t *, void *),
                         struct sigaction *wrapped)
{
    if (sigaction(number, NULL, wrapped) != 0 || !(wrapped->sa_flags & SA_SIGINFO))
        return false;
    struct sigaction action = *wrapped;
    action.sa_sigaction = wrapper;
    return sigaction(number, &action, NULL) == 0;
}

static void keep_off_alternate_stacks(bool keeps_off)
{
    struct sigaction action;
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (sigaction(number, NULL, &action) != 0 || !(action.sa_flags & SA_ONSTACK))
            continue;
        (keeps_off ? sigaddset : sigdelset)(&action.sa_mask, timer_signal);
        sigaction(number, &action, NULL);
        if (number == SIGSEGV && sigismember(&action.sa_mask, SIGRTMIN) &&
            !runtime_activation.sa_sigaction &&
            wrap_handler(SIGRTMIN, on_activation, &runtime_activation))
            wrap_handler(SIGSEGV, on_fault, &runtime_fault);
    }
}

bool cpu_timers_init(void (*handler)(const struct interruption *))
{
    struct sigaction action;
    if (!timer_signal || sigaction(timer_signal, NULL, &action) != 0 ||
        action.sa_sigaction != on_timer_signal)
        timer_signal = find_unused_signal();
    if (!timer_signal)
        return false;
    interruption_handler = handler;
    main_stack_end = getauxval(AT_RANDOM); // above the frames, and below the environment's text
    timers_run = true;
    keep_off_alternate_stacks(true);
    action =
        (struct sigaction){.sa_sigaction = on_timer_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    // The runtime must not park a thread for a collection while it holds space in the ring.
    sigfillset(&action.sa_mask);
    return sigaction(timer_signal, &action, NULL) == 0;
}

void cpu_timers_deinit(void)
{
    keep_off_alternate_stacks(false);
    timers_run = false;
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

// These are bare system calls because older C libraries keep the wrappers in librt.
bool cpu_timer_start(uint32_t thread, uint64_t period, int *timer)
{
    struct {
        union sigval value;
        int signal, notify, thread;
        char reserved[44];
    } event = {.signal = timer_signal, .notify = SIGEV_THREAD_ID, .thread = (int)thread};
    if (syscall(SYS_timer_create, cpu_clock_of(thread), &event, timer) != 0)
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

uint64_t cpu_timers_process_time(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}
