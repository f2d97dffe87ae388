// A program may have the runtime compile ahead on another core, with ProfileOptimization, as
// PowerShell does. The runtime ignores that request while a profiler has the JIT's callbacks on,
// and such a program then starts a sixth slower. So just before the request, the callbacks give way
// to the JIT's events. Those cost more, which is why other programs keep the callbacks.
// They cannot come back afterwards, since the runtime asks again each time a profile is started.
// See MulticoreJitManager::SetProfileRoot and StartProfile in
// vm/multicorejit.cpp of dotnet/runtime.
#include "agent/sampler/sampler.h"

#include "os/guest.h"

enum {
    PATIENCE_MS = 100
};

enum {
    REQUEST,
    WRAPPED_REQUEST, // has the other inlined
    EXIT,
    LANDMARK_COUNT
};

static struct landmark landmarks[LANDMARK_COUNT] = {
    {"AssemblyLoadContext", "SetProfileOptimizationRoot"},
    {"ProfileOptimization", "SetProfileRoot"},
    {"AppContext", "OnProcessExit"}};

static _Atomic bool has_session;

void multicore_jit_find_landmarks(void)
{
    landmarks_find(sampler.core_library, landmarks, LANDMARK_COUNT);
}

static void *start_session(void *unused)
{
    if (life_cycle_begin_using_runtime()) {
        has_session = runtime_events_start_jit();
        life_cycle_end_using_runtime();
    }
    return unused;
}

// A compilation that began before the session sends no event, so its callback has to come first.
static bool can_do_without_callbacks(void)
{
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        if (has_session && !compilations_are_under_way())
            return true;
        guest_sleep(1);
    }
    return false;
}

static void give_way_to_events(void)
{
    static _Atomic bool was_tried;
    if (atomic_exchange(&was_tried, true))
        return;
    sampler.heeds_jit_events = true;
    // The session's start runs managed code, which may need a lock that this thread holds.
    if (guest_start_thread(start_session) && can_do_without_callbacks())
        sampler_monitor(LAUNCH_EVENTS);
    else
        sampler.heeds_jit_events = false;
}

void multicore_jit_before_first_call(clr_id module, uint32_t token)
{
    if (module != sampler.core_library || !landmarks[EXIT].token)
        return;
    if (token == landmarks[REQUEST].token || token == landmarks[WRAPPED_REQUEST].token)
        give_way_to_events();
    // The runtime ends all sessions before it runs the program's exit handlers.
    else if (token == landmarks[EXIT].token && sampler.heeds_jit_events)
        sampler_monitor(LAUNCH_EVENTS | MONITOR_JIT);
}
