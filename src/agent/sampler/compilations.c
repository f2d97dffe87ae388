// Follows the compilations that are under way. One that throws ends without a word from the
// runtime.
#include "agent/sampler/jit_request.h"

#include "os/clock.h"
#include "os/guest.h"
#include "os/guest_stack.h"

#define FILLING UINT32_MAX

struct compilation {
    _Atomic uint32_t thread; // 0 when the place is free, and FILLING until the rest is set
    _Atomic clr_id function;
    _Atomic uintptr_t request; // 0 if it was not found
};

static struct compilation compilations[RING_COMPILATIONS];
static _Atomic size_t places_used; // ever
static _Atomic bool has_lost_track;

static void release(struct compilation *compilation, uint32_t thread)
{
    outbox_note_compilation((size_t)(compilation - compilations), 0);
    atomic_compare_exchange_strong(&compilation->thread, &thread, 0);
}

// The request is in a frame of the runtime, which an exception leaves like any other.
static bool has_failed(uint32_t thread, clr_id function, uintptr_t request)
{
    uint64_t ignored;
    struct registers at = {.sp = (uintptr_t)__builtin_frame_address(0)};
    if (!guest_thread_cpu_time(thread, &ignored))
        return true;
    if (!request)
        return false;
    bool knows_sp =
        thread == guest_remembered_thread_id() || guest_waiting_thread(thread, &at, &ignored);
    return (knows_sp && at.sp > request) || !jit_request_is_intact(request, function);
}

bool compilations_are_under_way(void)
{
    bool are_under_way = has_lost_track;
    for (struct compilation *each = compilations; each < compilations + places_used; each++) {
        uint32_t thread = each->thread;
        clr_id function = each->function;
        uintptr_t request = each->request;
        // Its thread may go on to another compilation while this one is judged.
        if (thread && thread != FILLING && has_failed(thread, function, request) &&
            each->function == function && each->request == request)
            release(each, thread);
        else if (thread)
            are_under_way = true;
    }
    return are_under_way;
}

static bool take_place(uint32_t thread, clr_id function, uintptr_t request)
{
    for (size_t i = 0; i < COUNT_OF(compilations); i++) {
        struct compilation *compilation = &compilations[i];
        if (compilation->thread)
            continue;
        if (!atomic_compare_exchange_strong(&compilation->thread, &(uint32_t){0}, FILLING))
            continue;
        compilation->function = function;
        compilation->request = request;
        for (size_t used = places_used; used <= i;)
            atomic_compare_exchange_weak(&places_used, &used, i + 1);
        outbox_note_compilation(i, clock_now());
        compilation->thread = thread;
        return true;
    }
    return false;
}

void compilation_start(clr_id function)
{
    KEEP_ERRNO;
    sampler.has_new_code = true;
    uint32_t thread = guest_remembered_thread_id();
    uintptr_t request = jit_request_find(function);
    // Only those further up the stack go on. Both a callback and an event may tell of this one.
    for (struct compilation *each = compilations; each < compilations + places_used; each++)
        if (each->thread == thread &&
            (each->function == function || (each->request && each->request <= request)))
            release(each, thread);
    if (!take_place(thread, function, request)) {
        compilations_are_under_way(); // frees the places of those that failed
        if (!take_place(thread, function, request))
            has_lost_track = true;
    }
    outbox_post_subject(RECORD_JIT_STARTED, function, 0);
}

static struct compilation *find_own(clr_id function)
{
    uint32_t thread = guest_remembered_thread_id();
    for (struct compilation *each = compilations; each < compilations + places_used; each++)
        if (each->thread == thread && each->function == function)
            return each;
    return NULL;
}

uintptr_t compilation_request(clr_id function)
{
    const struct compilation *compilation = find_own(function);
    return compilation ? compilation->request : 0;
}

void compilation_finish(clr_id function)
{
    struct compilation *compilation = find_own(function);
    if (compilation)
        release(compilation, guest_remembered_thread_id());
    outbox_post_subject(RECORD_JIT_FINISHED, function, 0);
}
