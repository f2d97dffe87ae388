// See MethodDesc in vm/method.hpp of dotnet/runtime. The runtime lists these sizes and offsets for
// debuggers, in its DotNetRuntimeContractDescriptor.
#include "agent/sampler/descriptors.h"

enum {
    FIRST_WITH_ASYNC = 11,
    BASE_CLASS_OFFSET = 16,
    FLAGS_OFFSET = 6,
    PLAIN_SIZE = 16,
    INSTANTIATED_SIZE = 40,

    KIND_MASK = 0x07,
    KIND_PLAIN = 0,
    KIND_INSTANTIATED = 5,
    // The optional parts, which follow in this order.
    HAS_SLOT = 0x08,
    HAS_OVERRIDES = 0x10,
    HAS_CODE_SLOT = 0x20,
    HAS_ASYNC_DATA = 0x40,

    ASYNC_RETURNS_TASK = 0x02,
    ASYNC_IS_VARIANT = 0x04,
    ASYNC_IS_THUNK = 0x10,
    ASYNC_DROPS_RESULT = 0x20
};

static bool is_layout_known(void)
{
    return sampler.runtime_major >= FIRST_WITH_ASYNC && sampler.runtime_major <= NEWEST_RUNTIME;
}

enum async_form descriptor_async_form(clr_id function)
{
    unsigned flags = is_layout_known() ? *(const uint16_t *)(function + FLAGS_OFFSET) : 0;
    unsigned kind = flags & KIND_MASK;
    if (!(flags & HAS_ASYNC_DATA) || (kind != KIND_PLAIN && kind != KIND_INSTANTIATED))
        return FORM_ORDINARY;
    size_t offset = (kind == KIND_PLAIN ? PLAIN_SIZE : INSTANTIATED_SIZE) +
                    (flags & HAS_SLOT ? 8 : 0) + (flags & HAS_OVERRIDES ? 16 : 0) +
                    (flags & HAS_CODE_SLOT ? 8 : 0);
    uint32_t async = *(const uint32_t *)(function + offset);
    // The variant of a method that is not async is marked as a thunk, yet has the method's IL.
    if (async & ASYNC_IS_VARIANT)
        return async & ASYNC_DROPS_RESULT ? FORM_THUNK : FORM_VARIANT;
    if (async & ASYNC_RETURNS_TASK)
        return async & ASYNC_IS_THUNK ? FORM_THUNK : FORM_TWIN;
    return FORM_ORDINARY;
}

clr_id descriptor_base_class(clr_id type)
{
    return type && is_layout_known() ? *(const clr_id *)(type + BASE_CLASS_OFFSET) : 0;
}
