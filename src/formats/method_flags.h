// The flags in the runtime's events about a method's code. See ClrEtwAll.man and
// JitOptimizationTier in dotnet/runtime.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    METHOD_IS_DYNAMIC = 0x1,
    METHOD_IS_GENERIC = 0x2,
    METHOD_IS_JITTED = 0x8,
    METHOD_IS_STUB = 0x10,
    METHOD_WAS_REJECTED = 0x60 // its precompiled code, by a profiler or by the runtime
};

enum jit_tier {
    JIT_TIER_UNOPTIMIZED = 1,
    JIT_TIER_0 = 3,
    JIT_TIER_1 = 4,
    JIT_TIER_OSR = 5,
    JIT_TIER_0_INSTRUMENTED = 6,
    JIT_TIER_1_INSTRUMENTED = 7
};

static inline enum jit_tier method_flags_tier(uint32_t flags)
{
    return flags >> 7 & 7;
}

static inline bool method_flags_say_optimized(uint32_t flags)
{
    enum jit_tier tier = method_flags_tier(flags);
    return tier != JIT_TIER_UNOPTIMIZED && tier != JIT_TIER_0 && tier != JIT_TIER_0_INSTRUMENTED;
}
