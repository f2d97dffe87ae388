// Preloaded into a program, stands in for a cgroup's pids.max, which the file "threads" then holds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    char limit[16] = "";
    FILE *file = fopen("threads", "r");
    if (file) {
        fgets(limit, sizeof limit, file);
        fclose(file);
    }
    struct stat tasks;
    if (*limit && stat("/proc/self/task", &tasks) == 0 &&
        tasks.st_nlink - 2 >= strtoul(limit, NULL, 10))
        return EAGAIN;
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return real(thread, attributes, run, argument);
}
