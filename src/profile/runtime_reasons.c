#include "profile/runtime_reasons.h"

#include "base/span.h"

const char *gc_reason_name(uint64_t reason)
{
    static const char *const names[] = {"small allocation",
                                        "induced",
                                        "low memory",
                                        "empty",
                                        "large allocation",
                                        "out of space for small objects",
                                        "out of space for large objects",
                                        "induced, not forced",
                                        "stress",
                                        "induced by low memory",
                                        "induced, compacting"};
    return reason < COUNT_OF(names) ? names[reason] : "other";
}

const char *pool_reason_name(uint64_t reason)
{
    static const char *const names[] = {"warm-up",    "initializing",     "random move",
                                        "climbing",   "change point",     "stabilizing",
                                        "starvation", "thread timed out", "cooperative blocking"};
    return reason < COUNT_OF(names) ? names[reason] : "other";
}
