#include "agent/sampler/unload_hold.h"

#include "agent/sampler/sampler.h"
#include "os/guest.h"
#include "os/thread.h"

// Waits are counted in naps of a millisecond, so that time for which the process is stopped is
// free.
enum {
    HOLDING_NAPS = 5000,
    SETTLING_NAPS = 10000
};

static struct thread_lock lock;
static bool is_holding; // under the lock, as is the next
static unsigned naps_held;
static _Atomic bool is_settled; // no earlier batch is under way

static void set_holding(bool holds)
{
    thread_lock(&lock);
    is_holding = holds;
    naps_held = 0;
    is_settled = false;
    thread_unlock(&lock);
}

// Nothing unloads before this finalizer has first run.
static bool may_have_unloaded(clr_id core_library)
{
    static struct landmark scout = {"LoaderAllocatorScout", "Finalize"};
    if (!scout.token)
        landmarks_find(core_library, &scout, 1);
    if (!scout.token)
        return true;
    clr_id function;
    hresult found =
        COM_CALL(sampler.info, GetFunctionFromToken, core_library, scout.token, &function);
    if (found != CLR_OK)
        return found != CLR_BAD_ARGUMENT; // the answer while its class is not loaded
    uint32_t bodies = 1;
    COM_CALL(sampler.info, GetNativeCodeStartAddresses, function, 0, 0, &bodies, NULL);
    return bodies;
}

enum agent_trouble unload_hold_begin(clr_id core_library)
{
    sampler_monitor(MONITOR_MODULE_LOADS | MONITOR_ASSEMBLY_LOADS);
    set_holding(true);
    if (!may_have_unloaded(core_library))
        return TROUBLE_NONE;
    if (!runtime_events_watch_finalizer())
        return TROUBLE_NO_RUNDOWN;
    for (unsigned naps = 0; !is_settled && naps < SETTLING_NAPS && !sampler.is_shutting_down;
         naps++)
        guest_sleep(1);
    if (!sampler.is_shutting_down)
        runtime_events_stop();
    return is_settled ? TROUBLE_NONE : TROUBLE_STUCK_FINALIZER;
}

void unload_hold_end(void)
{
    set_holding(false);
}

bool unload_hold_enter(void)
{
    thread_lock(&lock);
    naps_held = 0;
    if (is_holding)
        return true;
    thread_unlock(&lock);
    return false;
}

void unload_hold_leave(void)
{
    thread_unlock(&lock);
}

static bool stays_caught(void)
{
    thread_lock(&lock);
    bool is_caught = is_holding && ++naps_held < HOLDING_NAPS;
    is_holding = is_caught;
    is_settled = true;
    thread_unlock(&lock);
    return is_caught;
}

void unload_hold_on_announcement(void)
{
    while (stays_caught())
        guest_sleep(1);
}

void unload_hold_between_finalizers(void)
{
    is_settled = true;
}
