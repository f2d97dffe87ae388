#include "base/text.h"
#include "cli/progress.h"
#include "cli/recording_file.h"
#include "os/clock.h"
#include "recorder/recorder.h"

// The most that a killed recorder can lose.
#define SAVE_INTERVAL (250 * MILLISECOND)

enum {
    DEFAULT_RATE = 1000,
    HIGHEST_RATE = 10000
};

static struct recorder_options read_options(const struct arguments *arguments)
{
    const char *clock = option_value(arguments, "clock", "auto");
    return (struct recorder_options){
        .period = SECOND / option_number(arguments, "rate", 1, HIGHEST_RATE, DEFAULT_RATE),
        .clock = strcmp(clock, "perf") == 0    ? CLOCK_CHOICE_PERF
                 : strcmp(clock, "timer") == 0 ? CLOCK_CHOICE_TIMER
                                               : CLOCK_CHOICE_AUTO,
        .native_images_off = option_given(arguments, "no-native-images")};
}

// What a person would call the program: "App.dll" rather than "dotnet".
static const char *program_name(char *const *command)
{
    return command[1] && text_ends_with(command[1], ".dll") ? command[1] : command[0];
}

static void record_until(uint64_t deadline, struct recorder *recorder, struct profile *profile,
                         struct child *child, struct recording_file *file, bool shows_progress)
{
    struct progress progress CLEANUP(progress_deinit);
    progress_init(&progress, shows_progress);
    uint64_t next_save = clock_now() + SAVE_INTERVAL;
    while (child->running && !file->failed && clock_now() < deadline) {
        if (recorder_work(recorder, child->handle, min_u64(next_save, deadline)))
            child_poll(child);
        if (clock_now() < next_save)
            continue;
        recorder_settle(recorder, false);
        recording_file_save(file, profile);
        progress_show(&progress, &profile->info, recorder_status(recorder).sample_count);
        next_save = clock_now() + SAVE_INTERVAL;
    }
    recorder_settle(recorder, true);
    recording_file_save(file, profile);
}

static void report_trouble(const struct recorder *recorder, const char *program)
{
    struct recorder_status status = recorder_status(recorder);
    if (*status.trouble)
        note("%s", status.trouble);
    else if (!status.runtimes_seen)
        note("no .NET runtime was profiled under %s: %s", program, launch_explain_silence());
}

static int run(const struct arguments *arguments)
{
    struct recorder_options options = read_options(arguments);
    uint64_t duration = option_duration(arguments, "duration", UINT64_MAX / 2);
    bool quiet = option_given(arguments, "quiet");
    char *const *command = arguments->operands;

    struct error error;
    struct child child CLEANUP(child_deinit) = {.handle = OS_NO_FILE};
    struct launch launch CLEANUP(launch_deinit) = {0};
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    struct recording_file file CLEANUP(recording_file_deinit);
    if (!recording_file_init(&file, arguments, program_name(command), &error))
        return report_error(&error);
    struct recorder *recorder = recorder_new(&options, &profile, &launch, &error);
    if (!recorder)
        return report_error(&error);
    if (!launch_start(&launch, command, &child, &error)) {
        report_error(&error);
        recorder_free(recorder);
        return child.exit_code;
    }

    recorder_begin(recorder, child.pid, command[0]);
    record_until(clock_now() + duration, recorder, &profile, &child, &file, !quiet);
    report_trouble(recorder, command[0]);
    recorder_free(recorder);
    if (!quiet && !file.failed)
        recording_file_summarize(&file);
    child_wait(&child);
    return child.exit_code ? child.exit_code : file.failed ? EXIT_ERROR : 0;
}

const struct command record_command = {
    .name = "record",
    .summary = "Sample a program and its children",
    .operands = "-- COMMAND...",
    .description = "Runs a command, samples where it and every process it starts spend CPU time, "
                   "and saves a recording. The command keeps its streams, signals and exit code.",
    .options =
        (const struct option_spec[]){
            {"output", 'o', "FILE", "write this file (default: a new name in this folder)"},
            {"quiet", 'q', NULL, "show no progress and no closing summary"},
            {"rate", 0, "HZ", "samples for each second of CPU time (default: 1000)"},
            {"clock", 0, "auto|perf|timer",
             "sample with the kernel's perf events, or with CPU timers (default: perf events where "
             "they are fully allowed)"},
            {"duration", 0, "TIME", "stop recording after this long, such as 30s"},
            {"no-native-images", 0, NULL, "run no precompiled code, for comparison"},
            {0}},
    .examples = (const struct example[]){{"clrlens record -- dotnet App.dll", "Profile a program"},
                                         {"clrlens record -o tests.clens -- dotnet test",
                                          "Profile a command and its children"},
                                         {0}},
    .min_operands = 1,
    .runs_program = true,
    .run = run};
