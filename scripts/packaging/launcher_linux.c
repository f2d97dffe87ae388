// bin/clrlens in the portable packages. It is linked statically, and starts the real program with
// the loader and the libraries that came with it. It leaves the environment alone, because the
// profiled program inherits that.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126
};

static int fail(const char *what)
{
    fputs("clrlens: cannot start: ", stderr);
    perror(what);
    return EXIT_CANNOT_RUN;
}

int main(int count, char **words)
{
    char bin[PATH_MAX] = "", loader[PATH_MAX + 32], program[PATH_MAX + 32];
    if (readlink("/proc/self/exe", bin, sizeof bin - 1) <= 0)
        return fail("/proc/self/exe");
    *strrchr(bin, '/') = 0;
    // The loader is what the system sees running, so its name and its place stand for ours.
    snprintf(loader, sizeof loader, "%s/../libexec/clrlens", bin);
    snprintf(program, sizeof program, "%s/../lib/clrlens/portable/clrlens", bin);

    char *const start[] = {loader, "--inhibit-cache", "--library-path", "$ORIGIN", program};
    char **command = calloc(1, sizeof start + (size_t)(count + 1) * sizeof *words);
    if (!command)
        return fail("memory");
    memcpy(command, start, sizeof start);
    memcpy(command + sizeof start / sizeof *start, words + 1, (size_t)count * sizeof *words);
    execv(loader, command);
    free(command);
    return fail(loader);
}
