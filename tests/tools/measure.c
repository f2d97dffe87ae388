// Usage: measure RESULT_FILE COMMAND...
// Writes the command's wall seconds, CPU seconds, peak resident bytes and time of exit. A child of
// Python would start with Python's own peak, which hides that of a small program.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    double start = now();
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return 126;
    double end = now();
    FILE *result = fopen(argv[1], "w");
    if (!result)
        return 126;
    fprintf(result, "%f %f %ld %f\n", end - start,
            seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024, end);
    fclose(result);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
