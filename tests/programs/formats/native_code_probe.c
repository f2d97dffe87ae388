// A CLR profiler that prints the runtime's own answers about each precompiled method that it bound:
// the module and token, the ranges of code, and the native-to-IL map. It shares nothing with the
// agent. Slots count from the start of each interface in corprof.idl.
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

enum {
    MAX_FUNCTIONS = 1 << 20,
    MAX_MAP_ENTRIES = 1 << 17,
    CALLBACK_SLOTS = 128,
    CALLBACK_INITIALIZE = 3,
    CALLBACK_SEARCH_STARTED = 25,
    CALLBACK_SEARCH_FINISHED = 26,
    GET_FUNCTION_INFO = 15,
    SET_EVENT_MASK = 16,
    GET_MODULE_INFO = 20,
    GET_NATIVE_CODE_START_ADDRESSES = 90,
    GET_IL_TO_NATIVE_MAPPING_3 = 91,
    GET_CODE_INFO_4 = 92,
    MONITOR_CACHE_SEARCHES = 0x20000
};

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

typedef void (*slot)(void);
typedef int32_t (*any_method)(void *, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                              uintptr_t);

struct object {
    slot *slots;
};

static struct object *info;
static uintptr_t functions[MAX_FUNCTIONS];
static atomic_uint function_count;

#define CALL_WITH(object, slot, a, b, c, d, e, f, ...)                                          \
    ((any_method)(object)->slots[slot])(object, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), \
                                        (uintptr_t)(d), (uintptr_t)(e), (uintptr_t)(f))
#define CALL(object, slot, ...) CALL_WITH(object, slot, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

static void describe(uintptr_t function)
{
    uintptr_t type, module, base, assembly, start;
    uint32_t token, count, length;
    uint16_t path[1024];
    struct {
        uintptr_t start, size;
    } ranges[2] = {0};
    static struct {
        int32_t il_offset;
        uint32_t start, end;
    } map[MAX_MAP_ENTRIES];
    if (CALL(info, GET_FUNCTION_INFO, function, &type, &module, &token) < 0 ||
        CALL(info, GET_MODULE_INFO, module, &base, 1024, &length, path, &assembly) < 0 ||
        CALL(info, GET_NATIVE_CODE_START_ADDRESSES, function, 0, 1, &count, &start) < 0 ||
        count != 1 || CALL(info, GET_CODE_INFO_4, start, 2, &count, ranges) < 0)
        return;
    if (CALL(info, GET_IL_TO_NATIVE_MAPPING_3, start, MAX_MAP_ENTRIES, &count, map) < 0)
        count = 0;
    for (uint32_t i = 0; path[i]; i++)
        putchar(path[i]);
    printf("\t%u\t%td\t%zu\t%zu\t", token, (intptr_t)(start - base), ranges[0].size,
           ranges[1].size);
    for (uint32_t i = 0; i < count; i++)
        printf("%u:%d ", map[i].start, map[i].il_offset);
    putchar('\n');
}

static void *describe_all(void *unused)
{
    for (unsigned i = 0; i < function_count && i < MAX_FUNCTIONS; i++)
        describe(functions[i]);
    fflush(stdout);
    return unused;
}

void report(void);
void report(void)
{
    // The runtime answers these questions only on a thread that runs no managed code.
    pthread_t thread;
    if (pthread_create(&thread, NULL, describe_all, NULL) == 0)
        pthread_join(thread, NULL);
}

static int32_t succeed(void)
{
    return 0;
}

// The callback object is ICorProfilerCallback2, and none of the later versions.
static int32_t query_interface(void *self, const struct guid *id, void **result)
{
    const int32_t no_interface = (int32_t)0x80004002;
    *result = id->first == 0x8a8cc829 ? self : NULL;
    return *result ? 0 : no_interface;
}

static int32_t initialize(void *self, struct object *unknown)
{
    (void)self;
    static const struct guid info_9 = {
        0x008170db, 0xf8cc, 0x4796, {0x9a, 0x51, 0xdc, 0x8a, 0xa0, 0xb4, 0x70, 0x12}};
    int32_t result = CALL(unknown, 0, &info_9, &info);
    return result < 0 ? result : CALL(info, SET_EVENT_MASK, MONITOR_CACHE_SEARCHES);
}

static int32_t search_started(void *self, uintptr_t function, int32_t *use_precompiled)
{
    (void)self, (void)function;
    *use_precompiled = 1;
    return 0;
}

static int32_t search_finished(void *self, uintptr_t function, int32_t not_found)
{
    (void)self;
    unsigned index = not_found ? MAX_FUNCTIONS : function_count++;
    if (index < MAX_FUNCTIONS)
        functions[index] = function;
    return 0;
}

static int32_t create_instance(void *self, void *outer, const struct guid *id, void **result)
{
    (void)self, (void)outer, (void)id;
    static slot slots[CALLBACK_SLOTS];
    static struct object callbacks = {slots};
    for (int i = 0; i < CALLBACK_SLOTS; i++)
        slots[i] = (slot)succeed;
    slots[0] = (slot)query_interface;
    slots[CALLBACK_INITIALIZE] = (slot)initialize;
    slots[CALLBACK_SEARCH_STARTED] = (slot)search_started;
    slots[CALLBACK_SEARCH_FINISHED] = (slot)search_finished;
    *result = &callbacks;
    return 0;
}

int32_t DllGetClassObject(const struct guid *class_id, const struct guid *id, void **result);
int32_t DllGetClassObject(const struct guid *class_id, const struct guid *id, void **result)
{
    (void)class_id, (void)id;
    static slot slots[] = {(slot)query_interface, (slot)succeed, (slot)succeed,
                           (slot)create_instance, (slot)succeed};
    static struct object factory = {slots};
    *result = &factory;
    return 0;
}
