// See PrepareCodeConfig in vm/method.hpp, JitCompileCodeLocked in vm/prestub.cpp and
// NativeCodeVersionNode in vm/codeversion.h of dotnet/runtime.
#include "agent/sampler/jit_request.h"

#include "os/guest.h"
#include "os/guest_stack.h"
#include "os/peek.h"

enum {
    FURTHEST_REQUEST = 16 * 1024, // up the stack from a callback
    LARGEST_RUNTIME = 1 << 26,    // in bytes of its library
    LATER_VERSION = 1,
    FIRST_VERSION = 2,
    LAST_GC_MODE = 2
};

struct jit_request {
    uint64_t virtual_table, function;
    uint32_t version_kind, padding;
    uint64_t version; // the function again, or a code_version
    uint32_t about_precompiled_code[4], gc_mode;
    uint8_t is_for_multicore_jit, has_told_profiler, is_done;
    uint8_t flags[3]; // two of enum request_flag, after another until .NET 11
};

enum request_flag {
    IS_TIER_0,
    GAVE_UP_OPTIMIZING
};

struct code_version {
    uint64_t start, function;
};

static bool has_flag(const struct jit_request *request, enum request_flag flag)
{
    return request->flags[flag + (sampler.runtime_major < 11)];
}

// The runtime's frames also hold the function and its version in other company.
static bool has_only_booleans(const struct jit_request *request)
{
    uint32_t bits = request->is_for_multicore_jit | request->has_told_profiler | request->is_done;
    for (size_t i = 0; i < COUNT_OF(request->about_precompiled_code); i++)
        bits |= request->about_precompiled_code[i];
    for (size_t i = 0; i < COUNT_OF(request->flags); i++)
        bits |= request->flags[i];
    return bits <= 1 && request->gc_mode <= LAST_GC_MODE;
}

static bool is_for(const struct jit_request *request, clr_id function)
{
    uint64_t in_runtime = (uintptr_t)sampler.info->slots;
    return request->function == function && has_only_booleans(request) &&
           request->virtual_table - in_runtime + LARGEST_RUNTIME < 2 * (uint64_t)LARGEST_RUNTIME &&
           (request->version_kind == LATER_VERSION ||
            (request->version_kind == FIRST_VERSION && request->version == function));
}

uintptr_t jit_request_find(clr_id function)
{
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    uint64_t end = sampler.runtime_major <= NEWEST_RUNTIME ? guest_own_stack_end(sp) : 0;
    end = min_u64(end, sp + FURTHEST_REQUEST);
    // Frames have gaps, in which an earlier request for the function may linger.
    for (uintptr_t at = sp; at + sizeof(struct jit_request) <= end; at += sizeof(uint64_t)) {
        const struct jit_request *request = (const void *)at;
        if (request->function == function && is_for(request, function) && !request->is_done)
            return at;
    }
    return 0;
}

bool jit_request_is_intact(uintptr_t address, clr_id function)
{
    struct jit_request request;
    return peek_memory(guest_thread_id(), address, sizeof request, &request) < sizeof request ||
           is_for(&request, function);
}

static bool is_optimizing_turned_off(void)
{
    static _Atomic int answer; // 0 until it is known
    if (!answer) {
        const char *setting = runtime_setting("JITMinOpts");
        answer = setting && strtoul(setting, NULL, 16) == 1 ? 1 : -1;
    }
    return answer > 0;
}

struct jit_outcome jit_request_outcome(uintptr_t address, clr_id function)
{
    const struct jit_request *request = (const void *)address;
    if (!request || !is_for(request, function) || !request->is_done ||
        request->is_for_multicore_jit)
        return (struct jit_outcome){TIER_UNKNOWN};
    struct jit_outcome outcome = {TIER_AS_DECLARED};
    if (request->version_kind == LATER_VERSION) {
        struct code_version version = {0};
        peek_memory(guest_remembered_thread_id(), request->version, sizeof version, &version);
        if (version.function != function)
            return (struct jit_outcome){TIER_UNKNOWN};
        outcome.start = version.start;
    }
    if (has_flag(request, IS_TIER_0) || has_flag(request, GAVE_UP_OPTIMIZING) ||
        is_optimizing_turned_off())
        outcome.tier = TIER_UNOPTIMIZED;
    return outcome;
}
