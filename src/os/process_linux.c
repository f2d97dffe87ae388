#include "os/process.h"

#include "base/table.h"
#include "base/text.h"
#include "os/wait.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const int forwarded_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                        SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

static bool same_variable(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

static char **merge_environment(char *const *settings)
{
    char **merged = NULL;
    for (char **inherited = environ; *inherited; inherited++) {
        char *const *setting = settings;
        while (*setting && !same_variable(*setting, *inherited))
            setting++;
        if (!*setting)
            arrput(merged, *inherited);
    }
    for (; *settings; settings++)
        arrput(merged, *settings);
    arrput(merged, NULL);
    return merged;
}

static os_file take_signals(sigset_t *inherited_mask)
{
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded_signals); i++)
        sigaddset(&taken, forwarded_signals[i]);
    sigset_t blocked = taken;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigaddset(&blocked, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &blocked, inherited_mask);
    return signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

// Returns the errno of a failed start, or 0. This is not posix_spawn, which neither runs a script
// with no #! line nor can hand down an ignored SIGCHLD.
static int spawn(char *const *argv, char *const *environment, const sigset_t *mask, pid_t *pid)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    void (*inherited_action)(int) = signal(SIGCHLD, SIG_DFL);
    *pid = fork();
    if (*pid == 0) {
        signal(SIGCHLD, inherited_action);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvpe(argv[0], argv, environment);
        int cause = errno;
        _exit(write(report[1], &cause, sizeof cause) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
    }
    int cause = *pid < 0 ? errno : 0;
    close(report[1]);
    if (*pid > 0 && read(report[0], &cause, sizeof cause) > 0)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    return cause;
}

// Each profiled process takes a descriptor of ours. The program keeps the limit it inherited.
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool child_start(struct child *child, char *const *argv, char *const *settings, struct error *error)
{
    sigset_t inherited_mask;
    *child = (struct child){.handle = take_signals(&inherited_mask), .exit_code = EXIT_CANNOT_RUN};
    if (child->handle == OS_NO_FILE)
        return error_set_errno(error, "cannot watch for signals");
    AUTO_ARRAY char **environment = merge_environment(settings);
    pid_t pid = 0;
    int cause = spawn(argv, environment, &inherited_mask, &pid);
    if (cause == ENOENT) {
        child->exit_code = EXIT_NOT_FOUND;
        return error_set(error, "cannot run %s: command not found", argv[0]);
    }
    if (cause)
        return error_set(error, "cannot run %s: %s", argv[0], strerror(cause));
    raise_descriptor_limit();
    child->pid = (uint32_t)pid;
    child->running = true;
    return true;
}

// The terminal signals its whole foreground group, so the program has those signals already.
// The exception is a hang-up, which goes to the session's leader alone.
static bool needs_forwarding(const struct child *child, const struct signalfd_siginfo *received)
{
    if (received->ssi_signo == SIGCHLD || received->ssi_pid == child->pid)
        return false;
    return received->ssi_code != SI_KERNEL ||
           (received->ssi_signo == SIGHUP && getsid(0) == getpid());
}

bool child_poll(struct child *child)
{
    struct signalfd_siginfo received;
    while (read((int)child->handle, &received, sizeof received) == sizeof received)
        if (child->running && needs_forwarding(child, &received))
            kill((pid_t)child->pid, (int)received.ssi_signo);
    int status;
    if (child->running && waitpid((pid_t)child->pid, &status, WNOHANG) > 0) {
        child->running = false;
        child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->exit_code = child->signal ? 128 + child->signal : WEXITSTATUS(status);
    }
    return child->running;
}

void child_wait(struct child *child)
{
    struct wait_item item = {child->handle};
    while (child_poll(child))
        wait_for_any(&item, 1, -1);
}

void child_deinit(struct child *child)
{
    os_file_close(child->handle);
    child->handle = OS_NO_FILE;
    if (child->signal != SIGINT)
        return;
    fflush(NULL);
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    raise(SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
}

static char *own_program_path(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    return path ? path : xstrdup("clrlens");
}

char *agent_library_path(void)
{
    AUTO_FREE char *program = own_program_path();
    AUTO_FREE char *bin = path_folder(program);
    AUTO_FREE char *prefix = path_folder(bin);
    return xasprintf("%s/lib/clrlens/libclrlens_agent.so", prefix);
}

uint64_t ended_children_cpu_time(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return ((uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
            (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec)) *
           1000;
}
