// Finding a type's methods by name. Generated code can have thousands in one type, each of which is
// named by a look at its neighbours, so a large type is searched through an index.
#pragma once

#include "formats/generated_name.h"
#include "formats/metadata.h"

struct method_search {
    const uint64_t *index; // NULL when the positions are the rows themselves
    size_t next, end;
};

// The methods of `type`, up to the most that the runtime loads.
struct metadata_rows method_search_rows(const struct metadata *metadata, uint32_t type);

// Each starts on the methods of `type` that may be as it says. In a name, a dash also stands for a
// dot.
struct method_search method_search_named(const struct metadata *metadata, uint32_t type,
                                         struct span name);
// A local function with the same source method, name and method ordinal.
struct method_search method_search_local(const struct metadata *metadata, uint32_t type,
                                         const struct generated_name *local);
// A method called `name` with an attribute that names a state machine with this ending.
struct method_search method_search_kickoff(const struct metadata *metadata, uint32_t type,
                                           struct span name, struct span ending);
// The same for the TypeDefs whose name in the source may be `name`: take the rows of the tokens.
struct method_search method_search_types(const struct metadata *metadata, struct span name);
// The next candidate's token, in the order of the table, or 0. The caller compares its name.
uint32_t method_search_next(struct method_search *search);

// What tells a state machine from those of its method's overloads. An attribute, such as
// AsyncStateMachine(typeof(...)), escapes what comes before it.
struct span machine_ending(struct span type_name);
struct span machine_ending_in_attribute(const struct metadata *metadata, uint32_t attribute_row);
