// The profiler behind `cover` and `trace`: its callbacks from the runtime.
#include "agent/instrument/link.h"
#include "agent/instrument/modules.h"
#include "agent/instrument/tracer.h"
#include "agent/role.h"
#include "os/guest.h"
#include "wire/roles.h"

static enum instrument_mode mode;

static hresult on_initialize(void *self, struct com_object *unknown)
{
    (void)self;
    KEEP_ERRNO;
    const char *setting = getenv(INSTRUMENTER_VARIABLE);
    struct com_object *info = clr_profiler_info(unknown);
    if (!info || !setting || !*setting || !link_connect(setting + 1))
        return CLR_CANCEL_ACTIVATION;
    mode = (enum instrument_mode)setting[0];
    modules_init(info, mode);
    // Never MONITOR_EXCEPTIONS: on .NET 9 and 10 it can hand a handler the wrong object.
    return COM_CALL(info, SetEventMask2,
                    MONITOR_MODULE_LOADS | MONITOR_JIT | MONITOR_PRECOMPILED_SEARCHES, 0);
}

static hresult on_module_loaded(void *self, clr_id module, hresult status)
{
    (void)self;
    KEEP_ERRNO;
    if (status >= CLR_OK)
        modules_load(module);
    return CLR_OK;
}

static hresult on_module_unloading(void *self, clr_id module)
{
    (void)self;
    KEEP_ERRNO;
    modules_unload(module);
    return CLR_OK;
}

// Any of a module's precompiled methods may have inlined one that is rewritten.
static hresult on_precompiled_search(void *self, clr_id function, clr_bool *allowed)
{
    (void)self;
    *allowed = !modules_find(function).module;
    return CLR_OK;
}

// A method whose probes call the agent gets them only when it is compiled. Nor may they be inlined
// into a loop: the JIT would take them for a managed call, where the collector can stop the thread.
static hresult on_inlining(void *self, clr_id caller, clr_id callee, clr_bool *allowed)
{
    (void)self, (void)caller;
    *allowed = mode == MODE_HITS || !modules_find(callee).method;
    return CLR_OK;
}

// Compiling is timed apart, since the method that happens to cause it is not to blame.
static hresult on_jit_started(void *self, clr_id id)
{
    (void)self;
    KEEP_ERRNO;
    tracer_jit_started(id);
    struct planned_function function = modules_find(id);
    if (function.method)
        modules_prepare(function);
    return CLR_OK;
}

static hresult on_jit_finished(void *self, clr_id id)
{
    (void)self;
    tracer_jit_finished(id);
    return CLR_OK;
}

const struct agent_role instrumenter_role = {
    INSTRUMENTER_CLASS_ID,
    {
        [ON_INITIALIZE] = (com_slot)on_initialize,
        [ON_MODULE_LOAD_FINISHED] = (com_slot)on_module_loaded,
        [ON_MODULE_UNLOAD_STARTED] = (com_slot)on_module_unloading,
        [ON_PRECOMPILED_SEARCH_STARTED] = (com_slot)on_precompiled_search,
        [ON_JIT_INLINING] = (com_slot)on_inlining,
        [ON_JIT_STARTED] = (com_slot)on_jit_started,
        [ON_JIT_FINISHED] = (com_slot)on_jit_finished,
    },
};
