// The loaded modules that have a plan, and the giving of their new bodies to the runtime.
#pragma once

#include "agent/clr.h"
#include "wire/instrument.h"

struct planned_module;

struct planned_function {
    clr_id id;
    struct planned_module *module;    // NULL when the function's module has no plan
    const struct plan_method *method; // NULL when the function is not rewritten
};

void modules_init(struct com_object *info, enum instrument_mode mode);

void modules_load(clr_id id);
void modules_unload(clr_id id);

// Takes no lock, so any callback may ask.
struct planned_function modules_find(clr_id function);

// For each compilation of a rewritten method, before the JIT reads it.
void modules_prepare(struct planned_function function);
