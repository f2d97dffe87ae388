// Finding a type's methods by name. Generated code can have thousands in one type, each of which is
// named by a look at its neighbours, so a large type is searched through an index.
#pragma once

#include "formats/metadata.h"

struct method_search {
    const uint64_t *index; // NULL when the positions are the rows themselves
    size_t next, end;
};

// Starts on the methods that may be called `name`, where a dash also stands for a dot. With a
// `local`, on those that may be the local function of that name in a method called `name`.
struct method_search method_search_of(const struct metadata *metadata, uint32_t type,
                                      struct span name, struct span local);
// The next candidate's token, in the order of the table, or 0. The caller compares its name.
uint32_t method_search_next(struct method_search *search);
