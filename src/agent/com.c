// The library's one export, and the COM objects through which the runtime reaches a role.
// All objects are static, so reference counts mean nothing.
#include "agent/role.h"
#include <stdio.h>

enum {
    ON_QUERY_INTERFACE,
    ON_ADD_REF,
    ON_RELEASE
};

// A role's class factory, and the profiler that it hands out.
struct role_objects {
    struct com_object factory;
    struct com_object profiler;
    com_slot profiler_slots[CLR_CALLBACK_COUNT];
};

static uint32_t count_reference(void)
{
    return 1;
}

static hresult succeed(void)
{
    return CLR_OK;
}

static hresult allow_precompiled_code(void *self, clr_id function, clr_bool *allowed)
{
    (void)self, (void)function;
    *allowed = true;
    return CLR_OK;
}

static hresult allow_inlining(void *self, clr_id caller, clr_id callee, clr_bool *allowed)
{
    (void)self, (void)caller, (void)callee;
    *allowed = true;
    return CLR_OK;
}

static hresult query_profiler(struct com_object *self, const struct guid *id, void **result)
{
    // IUnknown and ICorProfilerCallback 1 to 11. Their first words tell them from all others.
    static const uint32_t known[] = {0,          0x176fbed1, 0x8a8cc829, 0x4fd2ed52,
                                     0x7b63b2e3, 0x8dfba405, 0xfc13df4b, 0xf76a2dba,
                                     0x5bed9b15, 0x27583ec3, 0xcec5b60e, 0x42350846};
    *result = NULL;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (id->first == known[i])
            *result = self;
    return *result ? CLR_OK : CLR_NO_INTERFACE;
}

static hresult query_factory(struct com_object *self, const struct guid *id, void **result)
{
    *result = id->first <= 1 ? self : NULL; // IUnknown or IClassFactory
    return *result ? CLR_OK : CLR_NO_INTERFACE;
}

static hresult create_profiler(struct role_objects *self, void *outer, const struct guid *id,
                               void **result)
{
    (void)outer;
    return query_profiler(&self->profiler, id, result);
}

static void role_objects_init(struct role_objects *objects, const struct agent_role *role)
{
    static const com_slot factory_slots[] = {(com_slot)query_factory, (com_slot)count_reference,
                                             (com_slot)count_reference, (com_slot)create_profiler,
                                             (com_slot)succeed};
    static const com_slot defaults[CLR_CALLBACK_COUNT] = {
        [ON_QUERY_INTERFACE] = (com_slot)query_profiler,
        [ON_ADD_REF] = (com_slot)count_reference,
        [ON_RELEASE] = (com_slot)count_reference,
        [ON_PRECOMPILED_SEARCH_STARTED] = (com_slot)allow_precompiled_code,
        [ON_JIT_INLINING] = (com_slot)allow_inlining};
    for (size_t i = 0; i < CLR_CALLBACK_COUNT; i++) {
        com_slot callback = role->callbacks[i] ? role->callbacks[i] : defaults[i];
        objects->profiler_slots[i] = callback ? callback : (com_slot)succeed;
    }
    objects->factory.slots = factory_slots;
    objects->profiler.slots = objects->profiler_slots;
}

__attribute__((visibility("default"))) hresult
DllGetClassObject(const struct guid *class_id, const struct guid *id, void **result);

hresult DllGetClassObject(const struct guid *class_id, const struct guid *id, void **result)
{
    const struct agent_role *roles[] = {&sampler_role, &instrumenter_role};
    static struct role_objects objects[COUNT_OF(roles)];
    const uint8_t *rest = class_id->rest;
    char wanted[40];
    snprintf(wanted, sizeof wanted, "{%08X-%04X-%04X-%02X%02X-%02X%02X%02X%02X%02X%02X}",
             class_id->first, class_id->second, class_id->third, rest[0], rest[1], rest[2], rest[3],
             rest[4], rest[5], rest[6], rest[7]);
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (strcmp(roles[i]->class_id, wanted) == 0) {
            role_objects_init(&objects[i], roles[i]);
            return query_factory(&objects[i].factory, id, result);
        }
    }
    return CLR_CLASS_NOT_AVAILABLE;
}

struct com_object *clr_profiler_info(struct com_object *unknown)
{
    static const struct guid info12 = {
        0x27b24ccd, 0x1cb1, 0x47c5, {0x96, 0xee, 0x98, 0x19, 0x0d, 0xc3, 0x09, 0x59}};
    struct com_object *info = NULL;
    return COM_CALL(unknown, QueryInterface, &info12, &info) == CLR_OK ? info : NULL;
}
