#include "profile/async_roles.h"

#include "base/pattern.h"
#include "base/text.h"
#include "formats/async_forms.h"
#include "profile/async.h"

struct rule {
    const char *pattern; // for a name with no type arguments or parameters; NULL ends a table
    struct async_part part;
};

#define TASKS FRAME_TASK_MACHINERY
#define POOL FRAME_THREAD_POOL

// The first rule that fits decides.
static const struct rule compiler_services[] = {
    {"*StateMachineBox.MoveNext", {ROLE_RESUME, TASKS}},
    {"*StateMachineBox.*Execut*", {ROLE_RESUME, TASKS}},
    {"AsyncHelpers.RuntimeAsyncTask.*DispatchContinuations", {ROLE_RESUME, TASKS}},
    {"*Async*Builder*.Start", {ROLE_START, TASKS}},
    {"AsyncIteratorMethodBuilder.MoveNext", {ROLE_START, TASKS}},
    {"*Async*", {ROLE_PLUMBING, TASKS}},
    {"Continuation.*", {ROLE_PLUMBING, TASKS}},
    {"*Awaiter.*", {ROLE_PLUMBING, TASKS}},
    {"*Awaitable.*", {ROLE_PLUMBING, TASKS}},
    {NULL, {ROLE_PRIMITIVE}}};

static const struct rule tasks[] = {
    // Blocking on a task is the program's doing, even through an awaiter.
    {"Task.InternalWait*", {ROLE_PROGRAM}},
    {"Task.Wait*", {ROLE_PROGRAM}},
    {"Task.Spin*", {ROLE_PROGRAM}},
    // What a program calls by name keeps its name.
    {"Task.Result.get", {ROLE_PRIMITIVE}},
    {"Task.GetResultCore", {ROLE_PRIMITIVE}},
    {"Task.Run", {ROLE_PRIMITIVE}},
    {"Task.RunSynchronously", {ROLE_PRIMITIVE}},
    {"Task.Start", {ROLE_PRIMITIVE}},
    {"Task.Delay", {ROLE_PRIMITIVE}},
    {"Task.WhenA??", {ROLE_PRIMITIVE}},
    {"Task.ContinueWith", {ROLE_PRIMITIVE}},
    {"Task.From*", {ROLE_PRIMITIVE}},

    {"Task.RunContinuations", {ROLE_COMPLETE, TASKS}},
    {"*.InnerInvoke", {ROLE_INVOKE, TASKS}},
    {"Task.ExecuteWithThreadLocal", {ROLE_INVOKE, TASKS}},
    {"Task.static Task.lambda*", {ROLE_INVOKE, TASKS}},
    {"Task.*", {ROLE_PLUMBING, TASKS}},
    {"ValueTask.*", {ROLE_PLUMBING, TASKS}},
    {"*Continuation*", {ROLE_PLUMBING, TASKS}},
    {"*TaskScheduler.*", {ROLE_PLUMBING, TASKS}},
    {"CompletionActionInvoker.*", {ROLE_PLUMBING, TASKS}},
    {"UnwrapPromise.*", {ROLE_PLUMBING, TASKS}},
    {"Sources.*", {ROLE_PLUMBING, TASKS}},
    {NULL, {ROLE_LIBRARY}}};

static const struct rule threading[] = {{"ExecutionContext.Run*", {ROLE_INVOKE, TASKS}},
                                        {"ExecutionContext.*", {ROLE_PLUMBING, TASKS}},
                                        {"QueueUserWorkItemCallback*", {ROLE_INVOKE, POOL}},
                                        {"TimerQueueTimer.Fire", {ROLE_INVOKE, POOL}},
                                        {"TimerQueueTimer.CallCallback", {ROLE_INVOKE, POOL}},
                                        {"TimerQueue*", {ROLE_PLUMBING, POOL}},
                                        {"ThreadPool*", {ROLE_PLUMBING, POOL}},
                                        {"PortableThreadPool.*", {ROLE_PLUMBING, POOL}},
                                        {"WindowsThreadPool.*", {ROLE_PLUMBING, POOL}},
                                        {"Thread.StartCallback", {ROLE_THREAD_START}},
                                        {"Thread.StartHelper.*", {ROLE_THREAD_START}},
                                        {"Thread.*", {ROLE_PRIMITIVE}},
                                        {"Interlocked.*", {ROLE_PRIMITIVE}},
                                        {"Volatile.*", {ROLE_PRIMITIVE}},
                                        {"Monitor.*", {ROLE_PRIMITIVE}},
                                        {"Lock.*", {ROLE_PRIMITIVE}},
                                        {"SynchronizationContext.*", {ROLE_PRIMITIVE}},
                                        {NULL, {ROLE_LIBRARY}}};

static const struct {
    const char *prefix;
    const struct rule *rules;
} namespaces[] = {{"System.Runtime.CompilerServices.", compiler_services},
                  {"System.Threading.Tasks.", tasks},
                  {"System.Threading.", threading}};

// Steps over any type arguments, to the next letter of the name proper.
static const char *skip_arguments(const char *name)
{
    for (size_t depth = 0; *name && (depth || *name == '<'); name++)
        depth += (size_t)(*name == '<') - (size_t)(*name == '>');
    return name;
}

static struct async_part apply_rules(const struct rule *rule, const char *name)
{
    char bare[256];
    size_t size = 0;
    while (*(name = skip_arguments(name)) && *name != '(' && size < sizeof bare - 1)
        bare[size++] = *name++;
    bare[size] = '\0';
    while (rule->pattern && !pattern_matches(rule->pattern, bare))
        rule++;
    return rule->part;
}

struct async_part async_part_of(const struct profile *profile,
                                const struct profile_function *function)
{
    const char *name = function->name;
    if (profile->info.has_calls && text_ends_with(name, ASYNC_STEP_SUFFIX))
        return (struct async_part){ROLE_STEP};
    // The JIT's stub for that is a dynamic method, which does not tell what it resumes.
    if (text_ends_with(name, ASYNC_RESUMPTION_SUFFIX) ||
        text_starts_with(name, "IL_STUB_AsyncResume"))
        return (struct async_part){ROLE_RESUME, TASKS};
    if (!text_starts_with(profile->modules[function->module].name, "System.Private.CoreLib"))
        return (struct async_part){ROLE_PROGRAM};
    struct async_part part = {ROLE_LIBRARY};
    for (size_t i = 0; i < COUNT_OF(namespaces); i++) {
        if (text_starts_with(name, namespaces[i].prefix)) {
            part = apply_rules(namespaces[i].rules, name + strlen(namespaces[i].prefix));
            break;
        }
    }
    if (part.role == ROLE_LIBRARY && text_ends_with(name, "IThreadPoolWorkItem.Execute()"))
        part.role = ROLE_PROGRAM;
    return part;
}

// `list` starts at the opening parenthesis.
static size_t count_parameters(const char *list)
{
    size_t count = list[1] != ')';
    for (size_t depth = 1; depth && *++list;) {
        depth += (size_t)(strchr("(<[", *list) != NULL) - (size_t)(strchr(")>]", *list) != NULL);
        count += depth == 1 && *list == ',';
    }
    return count;
}

bool names_one_method(const char *a, const char *b)
{
    if (a == b)
        return true;
    while (*(a = skip_arguments(a)) == *(b = skip_arguments(b)) && *a && *a != '(')
        a++, b++;
    // A .nettrace file alone does not tell the parameters of a state machine's method.
    return *a == '(' && *b == '(' &&
           (text_starts_with(b, "(...)") || count_parameters(a) == count_parameters(b));
}
