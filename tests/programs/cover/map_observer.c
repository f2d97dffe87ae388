// A profiler that only watches. For each compiled body it prints the method's token and the IL
// offsets in the runtime's own IL-to-native map. It is built with the agent's com.c.
#include "agent/role.h"
#include "wire/roles.h"
#include <stdio.h>

enum {
    CAPACITY = 1024
};

static struct com_object *info;

static hresult on_initialize(void *self, struct com_object *unknown)
{
    (void)self;
    info = clr_profiler_info(unknown);
    return COM_CALL(info, SetEventMask2, MONITOR_JIT, 0);
}

static hresult on_load_as_observer(void *self, clr_bool *only_watches)
{
    (void)self;
    *only_watches = true;
    return CLR_OK;
}

static hresult on_jit_finished(void *self, clr_id function)
{
    (void)self;
    clr_id class_id, module, assembly;
    const uint8_t *base;
    uint16_t path[CAPACITY];
    uintptr_t starts[CAPACITY];
    struct clr_offset_range ranges[CAPACITY];
    uint32_t token, length, flags, versions = 0, count = 0;
    COM_CALL(info, GetFunctionInfo, function, &class_id, &module, &token);
    COM_CALL(info, GetModuleInfo2, module, &base, CAPACITY, &length, path, &assembly, &flags);
    if (flags & MODULE_HAS_NATIVE_IMAGE)
        return CLR_OK;
    COM_CALL(info, GetNativeCodeStartAddresses, function, 0, CAPACITY, &versions, starts);
    for (uint32_t version = 0; version < versions; version++) {
        COM_CALL(info, GetILToNativeMapping3, starts[version], CAPACITY, &count, ranges);
        for (uint32_t i = 0; i < count && i < CAPACITY; i++)
            if (ranges[i].il_offset >= 0)
                fprintf(stderr, "map %u %d\n", token, ranges[i].il_offset);
    }
    return CLR_OK;
}

const struct agent_role instrumenter_role = {INSTRUMENTER_CLASS_ID};

const struct agent_role sampler_role = {
    SAMPLER_CLASS_ID,
    {[ON_INITIALIZE] = (com_slot)on_initialize,
     [ON_LOAD_AS_NOTIFICATION_ONLY] = (com_slot)on_load_as_observer,
     [ON_JIT_FINISHED] = (com_slot)on_jit_finished},
};
