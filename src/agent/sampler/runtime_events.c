// The runtime's own events, through an EventPipe session that calls us on the thread where each
// happens. ClrEtwAll.man in dotnet/runtime has their numbers and layouts.
#include "agent/sampler/sampler.h"

#include "agent/sampler/unload_hold.h"
#include "base/cursor.h"
#include "formats/method_flags.h"
#include "os/clock.h"
#include "os/guest.h"

#define RUNTIME_PROVIDER u"Microsoft-Windows-DotNETRuntime"

#define KEYWORD_GC UINT64_C(0x1)
#define KEYWORD_JIT UINT64_C(0x10)
#define KEYWORD_CONTENTION UINT64_C(0x4000)
#define KEYWORD_EXCEPTIONS UINT64_C(0x8000)
#define KEYWORD_THREADING UINT64_C(0x10000)
#define KEYWORD_ALLOCATION_SAMPLING UINT64_C(0x80000000000)

// A session's start costs tens of milliseconds. It also calls managed methods for the first time,
// which makes the runtime put off optimizing the program's own. So unless an option needs the
// session, it waits for a lull in new code.
#define EARLIEST_START SECOND
#define LATEST_START (10 * SECOND)
#define LULL (250 * MILLISECOND)

enum {
    LEVEL_INFORMATIONAL = 4,
    LEVEL_VERBOSE = 5,

    GC_STARTED = 1,
    ALLOCATION_TICK = 10,
    FINALIZERS_BEGUN = 14,
    OBJECT_FINALIZING = 29,
    POOL_ADJUSTED = 55,
    EXCEPTION_THROWN = 80,
    CONTENTION_STOPPED = 91,
    METHOD_LOADED = 143,
    JIT_STARTED = 145,
    ALLOCATION_SAMPLED = 303,

    FIRST_WITH_SAMPLED_ALLOCATION = 10,
    TICKS_AVERAGED = 32,
    MEAN_BYTES_BETWEEN_SAMPLES = 100 * 1024
};

static uint64_t session;
static _Atomic uint64_t jit_session;
static bool was_tried;

static bool samples_allocation(void)
{
    return sampler.runtime_major >= FIRST_WITH_SAMPLED_ALLOCATION;
}

static uint64_t open_session(const struct clr_provider *provider)
{
    uint64_t id;
    return COM_CALL(sampler.info, EventPipeStartSession, 1, provider, false, &id) == CLR_OK ? id
                                                                                            : 0;
}

static void *start_session(void *unused)
{
    struct clr_provider provider = {RUNTIME_PROVIDER, KEYWORD_GC | KEYWORD_THREADING,
                                    LEVEL_INFORMATIONAL};
    // On .NET 9 and 10, the profiler's own exception callbacks can hand a handler the wrong object.
    if (sampler_has(SAMPLER_EXCEPTIONS))
        provider.keywords |= KEYWORD_EXCEPTIONS;
    if (sampler_has(SAMPLER_LOCKS))
        provider.keywords |= KEYWORD_CONTENTION;
    if (sampler_has(SAMPLER_ALLOC) && samples_allocation())
        provider.keywords |= KEYWORD_ALLOCATION_SAMPLING;
    else if (sampler_has(SAMPLER_ALLOC))
        provider.level = LEVEL_VERBOSE;
    session = open_session(&provider);
    return unused;
}

static void *start_jit_session(void *unused)
{
    jit_session =
        open_session(&(struct clr_provider){RUNTIME_PROVIDER, KEYWORD_JIT, LEVEL_VERBOSE});
    return unused;
}

static void *start_finalizer_session(void *unused)
{
    session = open_session(&(struct clr_provider){RUNTIME_PROVIDER, KEYWORD_GC, LEVEL_VERBOSE});
    return unused;
}

static void *stop_sessions(void *unused)
{
    uint64_t ids[] = {session, atomic_exchange(&jit_session, 0)};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (ids[i])
            COM_CALL(sampler.info, EventPipeStopSession, ids[i]);
    return unused;
}

// Each of those makes its caller a managed thread, to which most other calls are then refused. So
// each gets a thread of its own, unless the runtime is still starting and is calling us.
bool runtime_events_start(void)
{
    if (sampler.is_attached || sampler.is_ready)
        guest_run_on_new_thread(start_session);
    else
        start_session(NULL);
    was_tried = true;
    return session;
}

bool runtime_events_start_jit(void)
{
    return guest_run_on_new_thread(start_jit_session) && jit_session;
}

// That thread then ends, which wakes an idle finalizer to clean up after it.
bool runtime_events_watch_finalizer(void)
{
    return guest_run_on_new_thread(start_finalizer_session) && session;
}

uint64_t runtime_events_start_when_due(void)
{
    static uint64_t next_look;
    uint64_t now = clock_now();
    if (was_tried || now < next_look)
        return was_tried ? UINT64_MAX : next_look;
    bool is_lull = !atomic_exchange(&sampler.has_new_code, false);
    if (now < sampler.start + (is_lull ? EARLIEST_START : LATEST_START) || !sampler.has_news)
        return next_look = max_u64(sampler.start + EARLIEST_START - LULL, now + LULL);
    runtime_events_start();
    return UINT64_MAX;
}

void runtime_events_stop(void)
{
    sampler.heeds_jit_events = false;
    if (session || jit_session)
        guest_run_on_new_thread(stop_sessions);
    session = 0;
    was_tried = false;
}

static struct span read_text(struct cursor *in)
{
    struct span text = span_of(in->bytes.data + in->position, 0);
    while (cursor_u16(in))
        text.size += sizeof(uint16_t);
    return text;
}

// 1 - e^-x, without the mathematics library, which the program may not have loaded.
static double chance_within(double x)
{
    if (x > 0.001) {
        double half = chance_within(x / 2);
        return half * (2 - half);
    }
    return x * (1 - x / 2);
}

// Each byte has the same small chance, so an object stands for its size over its own chance.
static void on_sampled_allocation(struct cursor *in, const struct registers *at)
{
    cursor_skip(in, sizeof(uint32_t) + sizeof(uint16_t)); // the heap and the runtime
    clr_id type = cursor_u64(in);
    read_text(in);
    cursor_u64(in); // the address
    double size = (double)cursor_u64(in);
    if (size > 0)
        report_allocation(type, (uint64_t)(size / chance_within(size / MEAN_BYTES_BETWEEN_SAMPLES)),
                          at);
}

// This names the object that took the total since the last tick past about 100 kB. A bigger object
// is likelier to do that, and also overshoots further; weighing by the usual total rather than this
// one keeps it from being counted twice over. Nearly every large object has a tick to itself.
static void on_allocation_tick(struct cursor *in, const struct registers *at)
{
    static _Atomic uint64_t usual = MEAN_BYTES_BETWEEN_SAMPLES;
    cursor_u32(in); // the amount, cut to 32 bits
    bool is_small = cursor_u32(in) == 0;
    cursor_u16(in); // the runtime
    uint64_t amount = cursor_u64(in);
    clr_id type = cursor_u64(in);
    if (is_small)
        usual = amount = (usual * (TICKS_AVERAGED - 1) + amount) / TICKS_AVERAGED;
    if (!in->failed)
        report_allocation(type, amount, at);
}

static void on_contention(struct cursor *in, const struct registers *at)
{
    double nanoseconds;
    cursor_skip(in, sizeof(uint8_t) + sizeof(uint16_t)); // flags and the runtime
    cursor_copy(in, sizeof nanoseconds, &nanoseconds);
    // A wait may have begun before the recording did.
    if (nanoseconds >= 1)
        report_lock_wait(min_u64((uint64_t)nanoseconds, clock_now() - sampler.start), at);
}

static void on_method_loaded(struct cursor *in)
{
    struct wire_code code = {.function = cursor_u64(in)};
    cursor_u64(in); // the module
    code.start = cursor_u64(in);
    code.size = cursor_u32(in);
    cursor_u32(in); // the token
    uint32_t flags = cursor_u32(in);
    if (!code.function || (flags & (METHOD_IS_JITTED | METHOD_IS_STUB)) != METHOD_IS_JITTED)
        return;
    code.tier = method_flags_say_optimized(flags) ? TIER_OPTIMIZED : TIER_UNOPTIMIZED;
    report_body(&code, flags & METHOD_IS_DYNAMIC);
    compilation_finish(code.function);
}

static void post_pair(enum record_type type, struct cursor *in, size_t offset)
{
    cursor_skip(in, offset);
    uint32_t number = cursor_u32(in), reason = cursor_u32(in);
    if (!in->failed)
        outbox_post_subject(type, number, reason);
}

// A session also gets events from EventPipe itself, whose numbers mean other things.
static bool is_runtimes(clr_id provider)
{
    static _Atomic clr_id known;
    uint16_t name[COUNT_OF(RUNTIME_PROVIDER) + 8] = {0};
    uint32_t length;
    if (provider != known &&
        COM_CALL(sampler.info, EventPipeGetProviderInfo, provider, COUNT_OF(name), &length, name) ==
            CLR_OK &&
        memcmp(name, RUNTIME_PROVIDER, sizeof RUNTIME_PROVIDER) == 0)
        known = provider;
    return provider == known;
}

void runtime_events_deliver(clr_id provider, uint32_t id, struct span payload,
                            const struct registers *at)
{
    if (!sampler.is_ready && (id == FINALIZERS_BEGUN || id == OBJECT_FINALIZING) &&
        is_runtimes(provider))
        unload_hold_between_finalizers();
    if (!sampler.is_ready || !is_runtimes(provider))
        return;
    struct cursor in = cursor_of(payload);
    if (id == GC_STARTED) {
        post_pair(RECORD_GC_REASON, &in, sizeof(uint32_t));
    } else if (id == POOL_ADJUSTED) {
        post_pair(RECORD_POOL, &in, sizeof(double));
    } else if (id == EXCEPTION_THROWN) {
        report_exception(read_text(&in), at);
    } else if (id == CONTENTION_STOPPED) {
        on_contention(&in, at);
    } else if (id == ALLOCATION_SAMPLED) {
        on_sampled_allocation(&in, at);
    } else if (id == ALLOCATION_TICK && !samples_allocation()) {
        on_allocation_tick(&in, at);
    } else if (id == JIT_STARTED && sampler.heeds_jit_events) {
        compilation_start(cursor_u64(&in));
    } else if (id == METHOD_LOADED && sampler.heeds_jit_events) {
        on_method_loaded(&in);
    }
}
