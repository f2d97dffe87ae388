// The types that compilers make to hold closures and state machines.
#pragma once

#include "formats/metadata.h"

// The type that declares a field, a MethodDef or a MemberRef, without its type arguments.
uint32_t type_of_member(const struct metadata *metadata, uint32_t member);

bool is_fsharp_closure(const struct metadata *metadata, uint32_t type);

enum {
    MAX_NESTING = 64 // of types; damaged metadata can nest one in itself
};

// The type itself, or for a generated one the type that its code was written in.
uint32_t written_type(const struct metadata *metadata, uint32_t type);

// Whether it is the part of an F# sequence that repeats its `finally` code, for an early end.
bool closes_fsharp_sequence(const struct metadata *metadata, uint32_t method);

// Whether the method runs an async method or an iterator from one suspension to the next.
bool is_state_machine_step(const struct metadata *metadata, uint32_t method);
