// Questions about types, methods and attributes that take more than one table to answer.
// Arguments and results are tokens, and 0 is "none".
#pragma once

#include "formats/metadata.h"

struct metadata_type_name {
    const char *space, *name; // a nested type has no namespace of its own
};

// The TypeDef that declares a MethodDef, or the parent of a MemberRef.
uint32_t metadata_declaring_type(const struct metadata *metadata, uint32_t method);
// The type that directly holds a nested TypeDef or TypeRef.
uint32_t metadata_enclosing_type(const struct metadata *metadata, uint32_t type);
// The last of those, or the type itself.
uint32_t metadata_outermost_type(const struct metadata *metadata, uint32_t type);
// The name of the assembly that has a TypeDef, or in which a TypeRef is sought.
const char *metadata_assembly_of(const struct metadata *metadata, uint32_t type);
// The TypeDef or TypeRef that a TypeSpec instantiates. Any other token gives itself.
uint32_t metadata_generic_type(const struct metadata *metadata, uint32_t type);
// Of a TypeDef, a TypeRef, or a TypeSpec that instantiates one.
struct metadata_type_name metadata_type_name(const struct metadata *metadata, uint32_t type);
// Of a MethodDef, a MemberRef or a MethodSpec.
const char *metadata_method_name(const struct metadata *metadata, uint32_t method);
struct span metadata_method_signature(const struct metadata *metadata, uint32_t method);

// Whether two TypeDefs or TypeRefs have one name, and are nested in the same types.
bool metadata_same_type(const struct metadata *a, uint32_t a_type, const struct metadata *b,
                        uint32_t b_type);
// The TypeDef of `metadata` with the name of a type of `other`, nested in the same types.
uint32_t metadata_match_type(const struct metadata *metadata, const struct metadata *other,
                             uint32_t type);

// The first CustomAttribute on `parent` whose type has this name, such as "ObsoleteAttribute".
// A NULL namespace matches any.
uint32_t metadata_find_attribute(const struct metadata *metadata, uint32_t parent,
                                 const char *space, const char *name);

bool metadata_is_static(const struct metadata *metadata, uint32_t method);

// Whether the runtime, rather than a state machine, suspends this MethodDef, and it returns a task.
bool metadata_is_runtime_async(const struct metadata *metadata, uint32_t method);
// Those have it, and so do the core library's helpers for awaiting.
bool metadata_has_async_flag(const struct metadata *metadata, uint32_t method);

// Whether the assembly has the JIT leave all its code unoptimized, as a Debug build does.
bool metadata_is_debuggable(const struct metadata *metadata);
// Whether a MethodDef's own flags keep the JIT from optimizing it.
bool metadata_forbids_optimizing(const struct metadata *metadata, uint32_t method);
