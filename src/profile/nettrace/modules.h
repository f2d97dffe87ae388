// The modules that a trace describes, and the names of their methods.
#pragma once

#include "base/buffer.h"
#include "profile/nettrace/stream.h"
#include "profile/profile.h"

// Start with `{profile, use_assemblies}`.
struct trace_modules {
    struct profile *profile;
    bool use_assemblies;
    struct trace_module *loads;
    struct {
        uint64_t key;
        size_t value; // 1 + the index in `loads`
    } * latest;
    struct {
        uint64_t key;
        const char *value;
    } * assembly_versions;
};

// The strings are UTF-16.
struct trace_method_name {
    uint64_t module_id;
    uint32_t token;
    bool is_dynamic;
    struct span type, name, signature;
};

void trace_modules_deinit(struct trace_modules *modules);

void trace_modules_add_module(struct trace_modules *modules, struct trace_event *event);
void trace_modules_add_assembly(struct trace_modules *modules, struct trace_event *event);

// After the last event. An event leaves out the types around a nested one. This appends them, as in
// "Shop.Cart+", where the assemblies leave no doubt which type `allocator`, a function, allocated.
void trace_modules_outer_types(struct trace_modules *modules, const char *type, uint32_t allocator,
                               struct buffer *out);

// After the last event: the frame for the type, in UTF-16, of an exception that `leaf` threw.
uint32_t trace_modules_thrown_type(struct trace_modules *modules, struct span type, uint32_t leaf);

// After the last event: the profile's function for a method that was described at `time`.
uint32_t trace_modules_function(struct trace_modules *modules,
                                const struct trace_method_name *method, uint64_t time);
