// Stands in for a monitoring agent: a CLR profiler that says when it starts and when it first hears
// of a compilation.
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

// More events to ask for.
#ifndef EXTRA_EVENTS
#define EXTRA_EVENTS 0
#endif

enum {
    // Slots of IClassFactory, ICorProfilerCallback and ICorProfilerInfo, after IUnknown's three.
    CREATE_INSTANCE = 3,
    INITIALIZE = 3,
    ASSEMBLY_UNLOAD_FINISHED = 12,
    JIT_COMPILATION_STARTED = 23,
    JIT_COMPILATION_FINISHED = 24,
    SET_EVENT_MASK = 16,
    LOAD_AS_NOTIFICATION_ONLY = 97,
    SLOTS = 128,
    MONITOR_JIT_COMPILATION = 0x20
};

struct object {
    void **slots;
};

static void *factory_slots[SLOTS], *profiler_slots[SLOTS];
static struct object factory = {factory_slots}, profiler = {profiler_slots};

static int succeed(void)
{
    return 0;
}

static int query_interface(struct object *self, const void *id, struct object **out)
{
    *out = self;
    return 0;
}

static int create_instance(struct object *self, void *outer, const void *id, struct object **out)
{
    *out = &profiler;
    return 0;
}

static int initialize(struct object *self, struct object *info)
{
    fputs("monitor started\n", stderr);
    int (*set_event_mask)(struct object *, uint32_t) = info->slots[SET_EVENT_MASK];
    return set_event_mask(info, MONITOR_JIT_COMPILATION | EXTRA_EVENTS);
}

static int compilation_started(void)
{
    static _Atomic int seen;
    if (seen++ == 0)
        fputs("monitor saw a compilation\n", stderr);
    return 0;
}

// How long the next compilation is held up once its code can run. The program may set it.
_Atomic int hold_milliseconds, is_holding;

static int compilation_finished(void)
{
    int milliseconds = hold_milliseconds;
    hold_milliseconds = 0;
    if (milliseconds) {
        is_holding = 1;
        usleep(milliseconds * 1000);
        is_holding = 0;
    }
    return 0;
}

// Draws out the time in which an assembly is gone but its code is still listed.
static int assembly_unloaded(void)
{
    usleep(30000);
    return 0;
}

static int load_as_notification_only(struct object *self, int *only)
{
#ifdef ONLY_WATCHES
    *only = 1;
#endif
    return 0;
}

int DllGetClassObject(const void *class_id, const void *id, struct object **out)
{
    for (int slot = 0; slot < SLOTS; slot++)
        factory_slots[slot] = profiler_slots[slot] = slot ? (void *)succeed : query_interface;
    factory_slots[CREATE_INSTANCE] = create_instance;
    profiler_slots[INITIALIZE] = initialize;
    profiler_slots[JIT_COMPILATION_STARTED] = compilation_started;
    profiler_slots[JIT_COMPILATION_FINISHED] = compilation_finished;
    profiler_slots[ASSEMBLY_UNLOAD_FINISHED] = assembly_unloaded;
    profiler_slots[LOAD_AS_NOTIFICATION_ONLY] = load_as_notification_only;
    *out = &factory;
    return 0;
}
