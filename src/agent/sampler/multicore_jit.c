// A program may have the runtime compile ahead on another core, with ProfileOptimization, as
// PowerShell does. The runtime ignores that request while a profiler has the JIT's callbacks on,
// and such a program then starts a sixth slower. So just before the request, the callbacks give way
// to the JIT's events. Those cost more, which is why other programs keep the callbacks.
// They cannot come back afterwards, since the runtime asks again each time a profile is started.
// See MulticoreJitManager::SetProfileRoot and StartProfile in
// vm/multicorejit.cpp of dotnet/runtime.
#include "agent/sampler/sampler.h"

#include "formats/metadata_query.h"
#include "os/guest.h"

enum {
    PATIENCE_MS = 100
};

enum landmark {
    REQUEST,
    WRAPPED_REQUEST, // has the other inlined
    EXIT,
    LANDMARK_COUNT
};

static const struct {
    const char *type, *method;
} landmarks[LANDMARK_COUNT] = {{"AssemblyLoadContext", "SetProfileOptimizationRoot"},
                               {"ProfileOptimization", "SetProfileRoot"},
                               {"AppContext", "OnProcessExit"}};

static uint32_t tokens[LANDMARK_COUNT];

static _Atomic bool has_session;

static uint32_t find_method(const struct metadata *metadata, uint32_t type, const char *name)
{
    struct metadata_rows rows = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (strcmp(metadata_method_name(metadata, token_of(TABLE_METHOD_DEF, row)), name) == 0)
            return token_of(TABLE_METHOD_DEF, row);
    return 0;
}

void multicore_jit_find_landmarks(const struct pe_image *headers, bool is_flat)
{
    struct pe_image pe;
    struct pe_cli_header header;
    struct metadata metadata;
    if (!pe_init(&pe, span_of(headers->bytes.data, headers->size_of_image),
                 is_flat ? PE_FLAT : PE_MAPPED, NULL) ||
        !pe_read_cli_header(&pe, &header, NULL) || !metadata_init(&metadata, header.metadata, NULL))
        return;
    for (uint32_t row = 1; row <= metadata_row_count(&metadata, TABLE_TYPE_DEF); row++) {
        const char *name = metadata_get_string(&metadata, row, COLUMN_TYPE_DEF_NAME);
        for (size_t i = 0; i < LANDMARK_COUNT; i++)
            if (strcmp(name, landmarks[i].type) == 0)
                tokens[i] = find_method(&metadata, row, landmarks[i].method);
    }
}

static void *start_session(void *unused)
{
    if (life_cycle_begin_using_runtime()) {
        has_session = runtime_events_start_jit();
        life_cycle_end_using_runtime();
    }
    return unused;
}

// A compilation that began before the session sends no event, so its callback has to come first.
static bool can_do_without_callbacks(void)
{
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        if (has_session && !compilations_are_under_way())
            return true;
        guest_sleep(1);
    }
    return false;
}

static void give_way_to_events(void)
{
    static _Atomic bool was_tried;
    if (atomic_exchange(&was_tried, true))
        return;
    sampler.heeds_jit_events = true;
    // The session's start runs managed code, which may need a lock that this thread holds.
    if (guest_start_thread(start_session) && can_do_without_callbacks())
        sampler_monitor(LAUNCH_EVENTS);
    else
        sampler.heeds_jit_events = false;
}

void multicore_jit_before_first_call(clr_id module, uint32_t token)
{
    if (module != sampler.core_library || !tokens[EXIT])
        return;
    if (token == tokens[REQUEST] || token == tokens[WRAPPED_REQUEST])
        give_way_to_events();
    // The runtime ends all sessions before it runs the program's exit handlers.
    else if (token == tokens[EXIT] && sampler.heeds_jit_events)
        sampler_monitor(LAUNCH_EVENTS | MONITOR_JIT);
}
