#include "os/checkup.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/cpu_timer.h"
#include "os/guest.h"
#include "os/peek.h"
#include "os/perf_events.h"
#include <dlfcn.h>
#include <unistd.h>

enum {
    ROOMY_STACK_COPY = 16 * 1024
};

static bool kernel_shows_addresses(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    bool shown = false;
    // The first few may be per-processor variables, whose addresses are 0 for everyone.
    char line[512];
    for (int i = 0; symbols && !shown && i < 2000 && fgets(line, sizeof line, symbols); i++)
        shown = strtoull(line, NULL, 16) != 0;
    if (symbols)
        fclose(symbols);
    return shown;
}

static void check_perf_events(checkup_reporter *report, void *context)
{
    static const char allow[] = "run 'sudo sysctl kernel.perf_event_paranoid=1'; in a container, "
                                "also add the PERFMON capability";
    struct perf_events events CLEANUP(perf_events_deinit);
    struct error error;
    if (!perf_events_init(&events, MILLISECOND, false, &error)) {
        report(context, HEALTH_LIMITED, "perf events", error.message, allow);
        return;
    }
    if (!events.samples_kernel) {
        report(context, HEALTH_LIMITED, "perf events",
               "they may not sample the kernel, so record prefers CPU timers", allow);
        return;
    }
    if (events.stack_size >= ROOMY_STACK_COPY)
        report(context, HEALTH_GOOD, "perf events", "allowed, so record uses them", NULL);
    else
        report(context, HEALTH_LIMITED, "perf events",
               "allowed, but with small buffers, so large stacks cost more to unwind",
               "raise 'ulimit -l'");
    if (kernel_shows_addresses())
        report(context, HEALTH_GOOD, "kernel frames", "they have names", NULL);
    else
        report(context, HEALTH_LIMITED, "kernel frames", "they show as one frame, [kernel]",
               "run 'sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1'");
}

static void ignore_interruption(const struct interruption *interruption)
{
    (void)interruption;
}

static void check_timers(checkup_reporter *report, void *context)
{
    int timer;
    uint64_t word;
    if (!cpu_timers_init(ignore_interruption) ||
        !cpu_timer_start(guest_thread_id(), SECOND, &timer)) {
        report(context, HEALTH_LIMITED, "CPU timers", "the system refused to create one",
               "raise 'ulimit -i'");
        return;
    }
    cpu_timer_stop(timer);
    AUTO_FREE char *finding =
        xasprintf("they work, at up to %u Hz on this kernel", (unsigned)(SECOND / clock_tick()));
    if (peek_memory(guest_thread_id(), (uintptr_t)&timer, sizeof timer, &word))
        report(context, HEALTH_GOOD, "CPU timers", finding, NULL);
    else
        report(context, HEALTH_LIMITED, "CPU timers", "they cannot read stacks",
               "allow process_vm_readv in the seccomp profile");
}

void checkup_sampling(checkup_reporter *report, void *context)
{
    check_perf_events(report, context);
    check_timers(report, context);
}

bool checkup_library(const char *path, struct error *error)
{
    return dlopen(path, RTLD_NOW) || error_set(error, "%s", dlerror());
}

char *checkup_dotnet_folder(void)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = xstrdup(path ? path : "");
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = xasprintf("%s/dotnet", folder);
        AUTO_FREE char *program = realpath(candidate, NULL);
        if (program && file_exists(program) && access(program, X_OK) == 0)
            return path_folder(program);
    }
    return NULL;
}
