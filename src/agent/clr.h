// The part of the runtime's profiling interfaces (corprof.idl) that the agent uses. A COM object
// points to a table of functions; each method is declared here by its slot and its parameters.
#pragma once

#include "base/span.h"

typedef int32_t hresult;
typedef int32_t clr_bool;
typedef uintptr_t clr_id; // of a module, assembly, class, function, thread or object
typedef void (*com_slot)(void);

struct com_object {
    const com_slot *slots;
};

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

enum {
    CLR_OK = 0,
    CLR_NO_INTERFACE = (hresult)0x80004002,
    CLR_CLASS_NOT_AVAILABLE = (hresult)0x80040111,
    CLR_BAD_ARGUMENT = (hresult)0x80070057,
    CLR_CANCEL_ACTIVATION = (hresult)0x80131375 // declines to load, and logs no error
};

// ICorProfilerCallback to ICorProfilerCallback11.
enum clr_callback {
    ON_INITIALIZE = 3,
    ON_SHUTDOWN = 4,
    ON_ASSEMBLY_UNLOAD_STARTED = 11,
    ON_MODULE_LOAD_FINISHED = 14,
    ON_MODULE_UNLOAD_STARTED = 15,
    ON_MODULE_ATTACHED_TO_ASSEMBLY = 17,
    ON_JIT_STARTED = 23,
    ON_JIT_FINISHED = 24,
    ON_PRECOMPILED_SEARCH_STARTED = 25,
    ON_PRECOMPILED_SEARCH_FINISHED = 26,
    ON_JIT_INLINING = 28,
    ON_THREAD_DESTROYED = 30,
    ON_THREAD_ASSIGNED = 31,
    ON_SUSPEND_STARTED = 42,
    ON_SUSPEND_ABORTED = 44,
    ON_RESUME_FINISHED = 46,
    ON_EXCEPTION_THROWN = 54,
    ON_THREAD_NAME_CHANGED = 72,
    ON_GC_STARTED = 73,
    ON_ATTACH = 80,
    ON_ATTACHED = 81,
    ON_REJIT_STARTED = 83,
    ON_REJIT_FINISHED = 85,
    ON_DYNAMIC_JIT_STARTED = 92,
    ON_DYNAMIC_JIT_FINISHED = 93,
    ON_DYNAMIC_UNLOADED = 94,
    ON_RUNTIME_EVENT = 95,
    ON_LOAD_AS_NOTIFICATION_ONLY = 97,
    CLR_CALLBACK_COUNT
};

enum {
    MONITOR_MODULE_LOADS = 0x4,
    MONITOR_ASSEMBLY_LOADS = 0x8,
    MONITOR_JIT = 0x20,
    MONITOR_EXCEPTIONS = 0x40,
    MONITOR_THREADS = 0x200,
    MONITOR_SUSPENDS = 0x10000,
    MONITOR_PRECOMPILED_SEARCHES = 0x20000,

    MONITOR_HIGH_DYNAMIC_UNLOADS = 0x4,
    MONITOR_HIGH_BASIC_GC = 0x10,
    MONITOR_HIGH_EVENT_PIPE = 0x80
};

enum {
    MODULE_ON_DISK = 0x1,
    MODULE_HAS_NATIVE_IMAGE = 0x2,
    MODULE_IS_DYNAMIC = 0x4,
    MODULE_IS_COLLECTIBLE = 0x8,
    MODULE_IS_FLAT = 0x20,

    MODULE_HEADERS_SIZE = 4096 // readable at its base
};

struct clr_code_range {
    uintptr_t start;
    size_t size;
};

struct clr_offset_range {
    int32_t il_offset;
    uint32_t native_start, native_end;
};

struct clr_provider {
    const uint16_t *name;
    uint64_t keywords;
    uint32_t level;
    const uint16_t *filter;
};

// Declares `name` as slot `number`; the parameters follow `this`.
#define COM_METHOD(name, number, ...) \
    enum {                            \
        name##_slot = (number)        \
    };                                \
    typedef hresult (*name##_type)(struct com_object *, ##__VA_ARGS__)

#define COM_CALL(object, name, ...) \
    ((name##_type)(object)->slots[name##_slot])(object, ##__VA_ARGS__)

COM_METHOD(QueryInterface, 0, const struct guid *, struct com_object **);
COM_METHOD(Release, 2);

// ICorProfilerInfo to ICorProfilerInfo12. Lengths of text count UTF-16 units, the NUL included.
COM_METHOD(GetClassFromObject, 3, clr_id, clr_id *class_id);
COM_METHOD(GetFunctionFromToken, 8, clr_id module, uint32_t token, clr_id *function);
COM_METHOD(IsArrayClass, 11, clr_id, uint32_t *element_type, clr_id *element, uint32_t *rank);
COM_METHOD(GetThreadInfo, 12, clr_id, uint32_t *os_thread);
COM_METHOD(GetFunctionInfo, 15, clr_id, clr_id *class_id, clr_id *module, uint32_t *token);
COM_METHOD(GetModuleMetaData, 21, clr_id, uint32_t flags, const struct guid *,
           struct com_object **);
COM_METHOD(GetAssemblyInfo, 26, clr_id, uint32_t capacity, uint32_t *length, uint16_t *name,
           clr_id *domain, clr_id *module);
COM_METHOD(GetFunctionInfo2, 38, clr_id, uintptr_t frame, clr_id *class_id, clr_id *module,
           uint32_t *token, uint32_t capacity, uint32_t *count, clr_id *type_arguments);
COM_METHOD(GetClassIDInfo2, 41, clr_id, clr_id *module, uint32_t *token, clr_id *parent,
           uint32_t capacity, uint32_t *count, clr_id *type_arguments);
COM_METHOD(GetCodeInfo2, 42, clr_id, uint32_t capacity, uint32_t *count, struct clr_code_range *);
COM_METHOD(EnumModules, 66, struct com_object **);
COM_METHOD(GetRuntimeInformation, 67, uint16_t *instance, uint32_t *type, uint16_t *major,
           uint16_t *minor, uint16_t *build, uint16_t *revision, uint32_t capacity,
           uint32_t *length, uint16_t *version);
COM_METHOD(GetModuleInfo2, 70, clr_id, const uint8_t **base, uint32_t capacity, uint32_t *length,
           uint16_t *path, clr_id *assembly, uint32_t *flags);
COM_METHOD(SetEventMask2, 82, uint32_t low, uint32_t high);
COM_METHOD(GetDynamicFunctionInfo, 89, clr_id, clr_id *module, const uint8_t **signature,
           uint32_t *signature_size, uint32_t capacity, uint32_t *length, uint16_t *name);
COM_METHOD(GetNativeCodeStartAddresses, 90, clr_id, clr_id rejit, uint32_t capacity,
           uint32_t *count, uintptr_t *starts);
COM_METHOD(GetILToNativeMapping3, 91, uintptr_t start, uint32_t capacity, uint32_t *count,
           struct clr_offset_range *);
COM_METHOD(GetCodeInfo4, 92, uintptr_t start, uint32_t capacity, uint32_t *count,
           struct clr_code_range *);
COM_METHOD(EventPipeStartSession, 101, uint32_t count, const struct clr_provider *,
           clr_bool runs_down, uint64_t *session);
COM_METHOD(EventPipeStopSession, 103, uint64_t session);
COM_METHOD(EventPipeGetProviderInfo, 105, clr_id, uint32_t capacity, uint32_t *length,
           uint16_t *name);

// The runtime's ICorProfilerInfo12, from the object given to Initialize. NULL before .NET 5.
struct com_object *clr_profiler_info(struct com_object *unknown);
