#include "os/checkup.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/cpu_timer.h"
#include "os/process_windows.h"
#include "os/system_windows.h"

#define PATIENCE (2 * SECOND)

static _Atomic bool was_sampled;

static void note_sample(const struct interruption *interruption)
{
    was_sampled = interruption->stack_end > interruption->registers.sp;
}

void checkup_sampling(checkup_reporter *report, void *context)
{
    int timer;
    uint64_t start = clock_thread_cpu();
    if (cpu_timers_init(note_sample) &&
        cpu_timer_start(GetCurrentThreadId(), MILLISECOND, &timer)) {
        while (!was_sampled && clock_thread_cpu() < start + PATIENCE) {
        }
        cpu_timer_stop(timer);
    }
    if (!was_sampled)
        report(context, HEALTH_BROKEN, "sampling", "a running thread could not be paused",
               "allow clrlens in your security software; it needs Windows 10 1903 or later");
    else if (clock_tick())
        report(context, HEALTH_LIMITED, "sampling",
               "this system counts CPU time in steps of 10 ms, so a thread gives at most 100 "
               "samples a second",
               "record for longer");
    else
        report(context, HEALTH_GOOD, "sampling", "threads can be paused, and timed exactly", NULL);
    if (GetACP() != CP_UTF8)
        report(context, HEALTH_LIMITED, "text", "arguments must be ASCII on this Windows",
               "use Windows 10 1903, Windows Server 2022 or later");
}

bool checkup_library(const char *path, struct error *error)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    return LoadLibraryW(wide) || error_set_system(error, "cannot load %s", path);
}

char *checkup_dotnet_folder(void)
{
    AUTO_FREE char *program = program_find("dotnet");
    return program ? path_folder(program) : NULL;
}
