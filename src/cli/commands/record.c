#include "base/text.h"
#include "cli/progress.h"
#include "cli/pushing.h"
#include "cli/recording_series.h"
#include "os/browser.h"
#include "os/clock.h"
#include "os/stop_request.h"
#include "recorder/attach.h"
#include "recorder/recorder.h"
#include "views/html/html.h"

// The most that a killed recorder can lose.
#define SAVE_INTERVAL (250 * MILLISECOND)
#define SHORTEST_INTERVAL (100 * MILLISECOND)
#define PUSH_INTERVAL (15 * SECOND)
#define NEVER (UINT64_MAX / 2)

enum {
    DEFAULT_RATE = 1000,
    HIGHEST_RATE = 10000
};

struct job {
    struct recorder_options options;
    uint64_t duration;
    bool quiet, opens_page;
    struct profile profile;
    struct recording_series series;
    struct pushing pushing;
    struct recorder *recorder;
    struct child *child; // NULL after an attach
    os_file interrupter; // ready when the child, or else the user, has something to say
};

static struct recorder_options read_options(const struct arguments *arguments)
{
    const char *clock = option_value(arguments, "clock", "auto");
    // Perf events tax each switch between threads, of which a service makes very many.
    if (strcmp(clock, "auto") == 0 &&
        (option_given(arguments, "pid") || option_given(arguments, "every") ||
         option_given(arguments, "push")))
        clock = "timer";
    uint32_t events = 0;
    for (enum profile_event event = EVENT_CPU + 1; event < EVENT_COUNT; event++)
        events |= (uint32_t)option_given(arguments, profile_event_name(event)) << event;
    return (struct recorder_options){
        .period = SECOND / option_number(arguments, "rate", 1, HIGHEST_RATE, DEFAULT_RATE),
        .clock = strcmp(clock, "perf") == 0    ? CLOCK_CHOICE_PERF
                 : strcmp(clock, "timer") == 0 ? CLOCK_CHOICE_TIMER
                                               : CLOCK_CHOICE_AUTO,
        .native_images_off = option_given(arguments, "no-native-images"),
        .events = events};
}

// What a person would call the program: "App.dll" rather than "dotnet".
static const char *program_name(char *const *command, size_t count)
{
    if (count > 1 && text_ends_with(command[1], ".dll"))
        return command[1];
    return count ? command[0] : "";
}

static bool job_init(struct job *job, const struct arguments *arguments, const char *program,
                     struct error *error)
{
    *job = (struct job){read_options(arguments), option_duration(arguments, "duration", NEVER),
                        option_given(arguments, "quiet"), option_given(arguments, "open")};
    profile_init(&job->profile);
    uint64_t interval =
        option_duration(arguments, "every", option_given(arguments, "push") ? PUSH_INTERVAL : 0);
    if (option_given(arguments, "every") && interval < SHORTEST_INTERVAL)
        usage_error(arguments, "--every must be at least 100ms");
    return pushing_init(&job->pushing, arguments, program, error) &&
           recording_series_init(&job->series, arguments, interval, program, error);
}

static void job_deinit(struct job *job)
{
    if (job->recorder)
        recorder_free(job->recorder);
    pushing_deinit(&job->pushing);
    recording_series_deinit(&job->series);
    profile_deinit(&job->profile);
}

// Returns whether there is more to record.
static bool work_until(struct job *job, uint64_t deadline)
{
    bool is_interrupted = recorder_work(job->recorder, job->interrupter, deadline);
    if (job->child)
        return is_interrupted ? child_poll(job->child) : job->child->running;
    return !is_interrupted && recorder_status(job->recorder).has_agents;
}

static void save(struct job *job, enum recorder_saving saving)
{
    recorder_settle(job->recorder, saving);
    recording_series_save(&job->series, &job->profile);
    if (saving == SAVING_PART || job->series.file.failed)
        return;
    pushing_submit(&job->pushing, job->series.file.path);
    if (saving == SAVING_END)
        return;
    recording_series_advance(&job->series);
    recorder_renew(job->recorder);
}

static void record(struct job *job)
{
    struct progress progress CLEANUP(progress_deinit);
    progress_init(&progress, !job->quiet);
    uint64_t now = clock_now(), interval = job->series.interval ? job->series.interval : NEVER;
    uint64_t deadline = now + job->duration, next_file = now + interval;
    uint64_t next_save = min_u64(now + SAVE_INTERVAL, next_file);
    while (!job->series.file.failed && work_until(job, min_u64(next_save, deadline)) &&
           (now = clock_now()) < deadline) {
        if (now < next_save)
            continue;
        bool ends_file = now >= next_file || recording_series_file_is_full(&job->series);
        if (now >= next_file)
            next_file += ((now - next_file) / interval + 1) * interval;
        save(job, ends_file ? SAVING_END_OF_FILE : SAVING_PART);
        progress_show(&progress, &job->profile.info, recorder_status(job->recorder).sample_count);
        next_save = min_u64(clock_now() + SAVE_INTERVAL, next_file);
    }
    save(job, SAVING_END);
}

// The page goes beside the recording, under a name that is new.
static void open_page(const char *recording)
{
    size_t length =
        strlen(recording) - (text_ends_with(recording, ".clens") ? strlen(".clens") : 0);
    AUTO_FREE char *stem = xasprintf("%.*s", (int)length, recording);
    AUTO_FREE char *page = file_unused_path(stem, ".html");
    struct error error;
    if (!html_from_recording(recording, page, &error))
        note("%s", error.message);
    else if (!browser_open(page, &error))
        note("%s; the page is %s", error.message, page);
}

static void finish(struct job *job, const char *program)
{
    struct recorder_status status = recorder_status(job->recorder);
    if (*status.trouble)
        note("%s", status.trouble);
    else if (!status.runtimes_seen)
        note("no .NET runtime was profiled under %s: %s", program, launch_explain_silence());
    if (status.has_left_perf_events && !job->quiet)
        note("the program switched threads so often that CPU timers took over from perf events, "
             "which would have slowed it; --clock perf keeps them");
    recorder_free(job->recorder);
    job->recorder = NULL;
    if (!job->quiet && !job->series.file.failed)
        recording_series_summarize(&job->series);
    if (job->opens_page && !job->series.file.failed)
        open_page(job->series.file.path);
}

static int record_command_line(const struct arguments *arguments)
{
    char *const *command = arguments->operands;
    struct error error;
    struct child child CLEANUP(child_deinit) = {.handle = OS_NO_FILE};
    struct launch launch CLEANUP(launch_deinit) = {0};
    struct job job CLEANUP(job_deinit);
    if (!job_init(&job, arguments, program_name(command, arguments->operand_count), &error))
        return report_error(&error);
    job.recorder = recorder_new(&job.options, &job.profile, &launch, &error);
    if (!job.recorder)
        return report_error(&error);
    if (!launch_start(&launch, command, &child, &error)) {
        report_error(&error);
        return child.exit_code;
    }
    job.child = &child;
    job.interrupter = child.handle;
    recorder_begin(job.recorder, child.pid, command[0]);
    record(&job);
    finish(&job, command[0]);
    child_wait(&child);
    pushing_finish(&job.pushing, job.quiet);
    return child.exit_code ? child.exit_code : job.series.file.failed ? EXIT_ERROR : 0;
}

static int record_process(const struct arguments *arguments)
{
    uint32_t pid = (uint32_t)option_number(arguments, "pid", 1, INT32_MAX, 0);
    struct error error;
    struct target target CLEANUP(target_deinit);
    target_init(&target, pid);
    if (!attach_is_possible(&target, &error))
        return report_error(&error);
    const char *program = program_name(target.command, arrlenu(target.command));
    struct job job CLEANUP(job_deinit);
    if (!job_init(&job, arguments, program, &error))
        return report_error(&error);
    job.recorder = recorder_attach(&job.options, &job.profile, &target, &error);
    if (!job.recorder)
        return report_error(&error);
    job.interrupter = stop_request_watch();
    if (!job.quiet)
        note("recording %s (process %u); Ctrl-C ends it", job.profile.info.program, pid);
    record(&job);
    if (!job.quiet && !recorder_status(job.recorder).has_agents)
        note("process %u has ended", pid);
    finish(&job, program);
    return !pushing_finish(&job.pushing, job.quiet) || job.series.file.failed ? EXIT_ERROR : 0;
}

static int run(const struct arguments *arguments)
{
    bool attaches = option_given(arguments, "pid");
    if (attaches == (arguments->operand_count > 0))
        usage_error(arguments, attaches ? "give a command or --pid, not both"
                                        : "'record' needs -- COMMAND... or --pid PID");
    if (attaches && option_given(arguments, "no-native-images"))
        usage_error(arguments, "--no-native-images can only be set as a program starts");
    return attaches ? record_process(arguments) : record_command_line(arguments);
}

const struct command record_command = {
    .name = "record",
    .summary = "Sample a program and its children, or a running process",
    .operands = "(-- COMMAND... | --pid PID)",
    .description =
        "Runs a command, samples where it and every process it starts spend CPU time, "
        "and saves a recording. The command keeps its streams, signals and exit code. "
        "With --pid it samples a running .NET process instead, until Ctrl-C or --duration.",
    .options =
        (const struct option_spec[]){
            {"output", 'o', "FILE",
             "write this file, or with --every into this folder (default: a new name here)"},
            {"pid", 'p', "PID", "attach to this running process; see 'clrlens ps'"},
            {"quiet", 'q', NULL, "show no progress and no closing summary"},
            {"rate", 0, "HZ", "samples for each second of CPU time (default: 1000)"},
            {"clock", 0, "auto|perf|timer",
             "sample with the kernel's perf events, or with CPU timers (default: timers with "
             "--pid, --every or --push; else perf events where they are fully allowed and stay "
             "cheap)"},
            {"wall", 0, NULL,
             "also record where each thread spends time by the clock, waiting included"},
            {"alloc", 0, NULL, "also sample allocated bytes, by type and stack"},
            {"locks", 0, NULL, "also record time spent waiting for locks"},
            {"exceptions", 0, NULL, "also count exceptions, by type and throw site"},
            {"every", 0, "TIME", "start a new file this often, such as 60s"},
            {"keep", 0, "MIB",
             "with --every, remove this run's oldest files beyond this size (default: 256)"},
            PUSH_OPTIONS,
            {"open", 0, NULL, "write the page beside the recording, and show it in the browser"},
            {"duration", 0, "TIME", "stop recording after this long, such as 30s"},
            {"no-native-images", 0, NULL, "run no precompiled code, for comparison"},
            {0}},
    .examples = (const struct example[]){{"clrlens record -- dotnet App.dll", "Profile a program"},
                                         {"clrlens record -o tests.clens -- dotnet test",
                                          "Profile a command and its children"},
                                         {"clrlens record --pid 4242 --wall --duration 30s",
                                          "See where a running service waits"},
                                         {0}},
    .runs_program = true,
    .run = run};
