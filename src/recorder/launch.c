#include "recorder/launch.h"

#include "base/table.h"
#include "base/text.h"
#include "os/folders.h"
#include "os/runtime_setting.h"
#include "recorder/foreign_program.h"
#include "symbols/digest.h"

// The runtime prefers a variable with the suffix of its processor to the plain one.
static const char *const suffixes[] = {"", "_64", "_ARM64"};

void launch_deinit(struct launch *launch)
{
    array_each (setting, launch->settings)
        free(*setting);
    arrfree(launch->settings);
}

void launch_set(struct launch *launch, const char *name, const char *value)
{
    arrput(launch->settings, xasprintf("%s=%s", name, value));
}

static bool variable_is(const char *name, const char *value)
{
    const char *actual = getenv(name);
    return actual && strcmp(actual, value) == 0;
}

static bool check_agent(const char *path, struct error *error)
{
    return file_exists(path) || error_set(error, "the agent library is missing: %s", path);
}

// An agent serves one recorder, and the system loads a file once. So a clrlens that runs under
// another uses a copy of the agent, in which the name of its variable is replaced.
static char *copy_agent(const char *agent, const char *variable, const char *replacement,
                        struct error *error)
{
    struct buffer bytes AUTO_BUFFER = {0}, digest AUTO_BUFFER = {0};
    if (!file_read(agent, &bytes, error))
        return NULL;
    size_t size = strlen(variable) + 1;
    for (size_t at = 0; at + size <= bytes.size; at++)
        if (memcmp(bytes.data + at, variable, size) == 0)
            memcpy(bytes.data + at, replacement, size);
    AUTO_FREE char *folder = folder_for_cache("clrlens");
    if (!folder) {
        error_format(error, "there is no cache folder");
        return NULL;
    }
    struct span contents = buffer_span(&bytes);
    digest_compute(span_of_string("SHA1"), &contents, 1, &digest);
    char *copy = xasprintf("%s/%.16s-%s", folder, buffer_text(&digest), path_file_name(agent));
    if (file_exists(copy) || (folder_create(folder, error) && file_write(copy, contents, error)))
        return copy;
    free(copy);
    return NULL;
}

// The variable itself, or if a clrlens above has that, its twin that ends in a digit.
static char *free_variable(const char *variable)
{
    char *name = xstrdup(variable);
    for (char digit = '2'; getenv(name) && digit <= '9'; digit++)
        name[strlen(name) - 1] = digit;
    return name;
}

bool launch_add_observer(struct launch *launch, const char *class_id, const char *variable,
                         const char *settings, struct error *error)
{
    AUTO_FREE char *agent = agent_library_path(), *own_variable = free_variable(variable);
    if (!check_agent(agent, error))
        return false;
    if (getenv(own_variable))
        return error_set(error, "at most 9 recordings can run one under another");
    if (strcmp(own_variable, variable) != 0) {
        AUTO_FREE char *original = agent;
        agent = copy_agent(original, variable, own_variable, error);
        if (!agent)
            return error_prefix(error, "under another clrlens, the agent must be copied");
    }
    launch_set(launch, own_variable, settings);
    if (strpbrk(agent, "=;"))
        return error_set(error, "the runtime cannot load an agent whose path has '=' or ';': %s",
                         agent);
    bool others_enabled = variable_is("CORECLR_ENABLE_NOTIFICATION_PROFILERS", "1");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *name = xasprintf("CORECLR_NOTIFICATION_PROFILERS%s", suffixes[i]);
        const char *others = getenv(name);
        if (i > 0 && !others)
            continue;
        AUTO_FREE char *list =
            xasprintf("%s=%s;%s", agent, class_id, others && others_enabled ? others : "");
        launch_set(launch, name, list);
    }
    launch_set(launch, "CORECLR_ENABLE_NOTIFICATION_PROFILERS", "1");
    return true;
}

bool launch_add_profiler(struct launch *launch, const char *class_id, struct error *error)
{
    AUTO_FREE char *agent = agent_library_path();
    if (!check_agent(agent, error))
        return false;
    const char *holder = launch_slot_holder();
    if (holder && strcmp(holder, class_id) != 0)
        return error_set(error,
                         "the profiler %s holds the runtime's one slot for rewriting code; run "
                         "this with CORECLR_ENABLE_PROFILING=0",
                         holder);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        AUTO_FREE char *name = xasprintf("CORECLR_PROFILER_PATH%s", suffixes[i]);
        if (i == 0 || getenv(name))
            launch_set(launch, name, agent);
    }
    launch_set(launch, "CORECLR_PROFILER", class_id);
    launch_set(launch, "CORECLR_ENABLE_PROFILING", "1");
    return true;
}

bool launch_start(struct launch *launch, char *const *argv, struct child *child,
                  struct error *error)
{
    arrput(launch->settings, NULL);
    foreign_program_examine(argv[0]);
    if (!text_ends_with(argv[0], ".dll"))
        return child_start(child, argv, launch->settings, error);
    *child = (struct child){.handle = OS_NO_FILE, .exit_code = EXIT_CANNOT_RUN};
    return error_set(error, "cannot run %s: it is an assembly, so put 'dotnet' before it", argv[0]);
}

const char *launch_slot_holder(void)
{
    return variable_is("CORECLR_ENABLE_PROFILING", "1") ? getenv("CORECLR_PROFILER") : NULL;
}

const char *launch_obstacle(void)
{
    if (runtime_setting_is_off("EnableDiagnostics"))
        return "DOTNET_EnableDiagnostics=0 keeps profilers out; unset it";
    if (runtime_setting_is_off("EnableDiagnostics_Profiler"))
        return "DOTNET_EnableDiagnostics_Profiler=0 keeps profilers out; unset it";
    return NULL;
}

const char *launch_explain_silence(void)
{
    if (launch_obstacle())
        return launch_obstacle();
    if (foreign_program_obstacle())
        return foreign_program_obstacle();
    return "it is not a .NET program, clears its environment, or uses an unsupported runtime "
           "(clrlens needs .NET 8 or later, not Native AOT or Mono)";
}
