// Builds the plan of one module: the new bodies that the agent is to give the runtime.
#pragma once

#include "il/edit.h"
#include "recorder/instrument/module.h"
#include "wire/instrument.h"

struct il_listing;

struct plan_builder {
    struct guest_module *module;
    enum instrument_mode mode;
    struct il_listing *listing; // may be NULL
    bool is_debuggable;         // the JIT will not optimize the module
    bool is_untiered;           // in MODE_HITS: it will optimize each method at once
    uint32_t counter_count;

    // The method in hand.
    uint32_t token, trace_id;
    bool is_runtime_async;
    struct il_body body;
    struct il_edit edit;
    struct buffer local_types; // of its old locals and its new ones; empty if none is new
    uint32_t local_count;
    struct il_encoded encoded;

    struct plan_method *methods;
    struct plan_relocation *relocations;
    struct plan_map_entry *map;
    struct buffer bytes;
};

void plan_builder_init(struct plan_builder *plan, struct guest_module *module,
                       enum instrument_mode mode, struct il_listing *listing);
void plan_builder_deinit(struct plan_builder *plan);

// Methods go in the order of their tokens. Each of these three, when it fails, records the method
// as refused, and the caller moves on to the next.
// Decodes the method into `body`, and empties `edit`.
bool plan_begin_method(struct plan_builder *plan, uint32_t token);
// Gives the method one more local, of the type that this signature fragment describes.
bool plan_add_local(struct plan_builder *plan, struct span type, uint16_t *local);
// Applies `edit`, whose marks have an enum relocation_kind.
bool plan_end_method(struct plan_builder *plan);

// Records the method in hand as refused, and gives false.
bool plan_refuse(struct plan_builder *plan, const char *reason);

// Puts the plan in shared memory, as the module's `plan` and `plan_file`.
bool plan_publish(const struct plan_builder *plan, struct error *error);
