#include "base/table.h"
#include "cli/command.h"
#include "os/checkup.h"
#include "os/folder_listing.h"
#include "recorder/launch.h"
#include "views/output.h"
#include "wire/records.h"

struct examination {
    struct output out;
    bool is_broken;
};

static void report(void *context, enum health health, const char *subject, const char *finding,
                   const char *remedy)
{
    static const char *const words[] = {"ok", "limited", "BROKEN"};
    struct examination *examination = context;
    examination->is_broken |= health == HEALTH_BROKEN;
    output_line(&examination->out, "%-8s%s: %s", words[health], subject, finding);
    if (remedy)
        output_line(&examination->out, "        To change that, %s.", remedy);
}

static void check_agent(struct examination *examination)
{
    AUTO_FREE char *path = agent_library_path();
    struct error error;
    if (checkup_library(path, &error))
        report(examination, HEALTH_GOOD, "agent", path, NULL);
    else
        report(examination, HEALTH_BROKEN, "agent", error.message,
               "install clrlens again, and keep its files and folders together");
}

static void add_version(void *versions, const char *name)
{
    if (*name >= '0' && *name <= '9')
        arrput(*(char ***)versions, xstrdup(name));
}

static int compare_versions(const void *left, const void *right)
{
    char *a = *(char *const *)left, *b = *(char *const *)right;
    for (;; a++, b++) {
        int order = compare_u64(strtoul(a, &a, 10), strtoul(b, &b, 10));
        if (order || *a != '.' || *b != '.')
            return order ? order : strcmp(a, b);
    }
}

static void check_runtimes(struct examination *examination)
{
    AUTO_FREE char *root = checkup_dotnet_folder();
    AUTO_FREE char *folder = root ? xasprintf("%s/shared/Microsoft.NETCore.App", root) : NULL;
    AUTO_ARRAY char **versions = NULL;
    if (folder)
        folder_each_name(folder, add_version, (void *)&versions);
    array_sort(versions, compare_versions);
    if (!versions)
        report(examination, HEALTH_LIMITED, ".NET", "no runtime was found through PATH",
               "install .NET 8 or later; a self-contained program needs none");
    array_each (version, versions) {
        long major = strtol(*version, NULL, 10);
        AUTO_FREE char *subject = xasprintf(".NET %s", *version);
        if (major < OLDEST_RUNTIME)
            report(examination, HEALTH_LIMITED, subject, "too old to profile",
                   "run the program on .NET 8 or later, as with DOTNET_ROLL_FORWARD=Major");
        else if (major > NEWEST_RUNTIME)
            report(examination, HEALTH_LIMITED, subject,
                   "newer than this clrlens, so precompiled and inlined code has no names",
                   "update clrlens, or record with --no-native-images");
        else
            report(examination, HEALTH_GOOD, subject, "supported", NULL);
        free(*version);
    }
}

static void check_environment(struct examination *examination)
{
    const char *obstacle = launch_obstacle();
    if (obstacle)
        report(examination, HEALTH_BROKEN, "environment", obstacle, NULL);
    if (launch_slot_holder())
        report(examination, HEALTH_LIMITED, "environment",
               "another profiler is enabled; record runs beside it, but cover and trace cannot",
               "set CORECLR_ENABLE_PROFILING=0");
    else if (!obstacle)
        report(examination, HEALTH_GOOD, "environment", "nothing keeps profilers out", NULL);
}

static int run(const struct arguments *arguments)
{
    (void)arguments;
    struct examination examination = {0};
    output_init(&examination.out, stdout, OUTPUT_TEXT);
    check_agent(&examination);
    check_runtimes(&examination);
    check_environment(&examination);
    checkup_sampling(report, &examination);
    output_finish(&examination.out);
    return examination.is_broken ? EXIT_ERROR : 0;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Say what works on this machine, and how to enable the rest",
    .operands = "",
    .description = "Checks the agent, the installed runtimes, the environment and each way of "
                   "sampling. It exits with 1 if nothing could be recorded.",
    .examples = (const struct example[]){{"clrlens doctor", "Check this machine"}, {0}},
    .run = run};
