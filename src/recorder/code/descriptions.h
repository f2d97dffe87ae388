// Turns the agent's description of a method into a function of the profile.
#pragma once

#include "base/arena.h"
#include "recorder/code/code_map.h"

struct described_method {
    uint32_t function;
    struct module_row *row; // NULL for a dynamic method
    uint32_t token;         // 0 when it has no IL in a file
    enum async_form form;
    bool is_dynamic;
    bool is_instantiation;
    bool lacks_module;           // its own, or that of a type argument
    uint64_t module;             // the runtime's ID for its own
    uint64_t collectible_module; // with which its code is freed, or 0
};

struct describer {
    struct profile *profile;
    uint32_t dynamic_module;
    struct buffer name;
    // Naming is slow, and a method comes again for each tier, inlining and process.
    struct word_table functions; // by the hash of a description
    struct word_table arguments; // the names of type arguments, likewise
    struct arena argument_names;
};

void describer_deinit(struct describer *describer);
// For when the profile's rows have been renumbered.
void describer_forget(struct describer *describer);

struct described_method describe_method(struct describer *describer, struct code_map *map,
                                        struct span description);

// Appends the name of the type that a description gives.
void describe_type_name(const struct profile *profile, struct code_map *map,
                        struct span description, enum name_form form, struct buffer *name);

// The frame for an IL offset in that method, with its source line if a PDB is at hand.
uint32_t managed_frame(struct profile *profile, const struct described_method *method,
                       enum code_kind kind, int32_t il_offset);
