// Finds a call in a method's IL. On .NET 10 the inline tree says what was inlined into what, but
// the JIT leaves the IL offset of each call uninitialized.
#pragma once

#include "symbols/managed_image.h"

// How many calls its IL can become. SIZE_MAX when that cannot be read.
size_t call_site_count(const struct managed_image *image, uint32_t caller);

enum call_evidence {
    CALL_ABSENT,
    CALL_POSSIBLE, // through a delegate or pointer, or the IL cannot be read
    CALL_PRESENT
};

// Whether `caller` calls a method of this name, or an interface method that it implements.
enum call_evidence call_site_evidence(const struct managed_image *image, uint32_t caller,
                                      const char *callee);

// The IL offset of the one call in `caller` to a method named `callee`, as metadata spells it.
// NO_IL_OFFSET when there is no such call, or more than one.
int32_t call_site_find(const struct managed_image *image, uint32_t caller, const char *callee);

struct throw_site {
    const struct managed_image *image; // NULL when it is not known
    uint32_t method;
    int32_t il_offset;
    bool is_exact; // the code is not optimized, and no frame can be missing after it
};

// The TypeDef or TypeRef in `throw new T(...)` there. 0 when it may have thrown another of that
// name.
uint32_t call_site_thrown_type(const struct throw_site *site);
