// Which methods have a sibling that could get the same name. Each type is examined once.
#pragma once

#include "formats/metadata.h"

enum overloading {
    HAS_OVERLOAD = 1, // with as many parameters and type parameters
    HAS_LOOKALIKE = 2 // that reads the same once namespaces are left out
};

// Those bits for a MethodDef of `type`.
unsigned method_overloading(const struct metadata *metadata, uint32_t type, uint32_t method);
