// Runs a cmocka test under a cap on CPU time and on memory. Passing either ends the program.
#pragma once

#include "support/unit.h"
#include <dlfcn.h>
#include <sys/resource.h>
#include <time.h>

enum {
    CAP_SECONDS = 5,
    CAP_BYTES = 512 << 20
};

static inline int set_soft_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    return setrlimit(resource, &limit);
}

static inline int impose_caps(void **state)
{
    (void)state;
    // AddressSanitizer maps terabytes.
    return set_soft_limit(RLIMIT_CPU, (rlim_t)(clock() / CLOCKS_PER_SEC) + 1 + CAP_SECONDS) ||
           set_soft_limit(RLIMIT_DATA,
                          dlsym(RTLD_DEFAULT, "__asan_init") ? RLIM_INFINITY : CAP_BYTES);
}

static inline int lift_caps(void **state)
{
    (void)state;
    return set_soft_limit(RLIMIT_CPU, RLIM_INFINITY) || set_soft_limit(RLIMIT_DATA, RLIM_INFINITY);
}

#define capped_unit_test(test) cmocka_unit_test_setup_teardown(test, impose_caps, lift_caps)
