// What the files of the sampling role share.
#pragma once

#include "agent/clr.h"
#include "agent/sampler/packet.h"
#include "os/runtime_setting.h"

// Besides the JIT's.
enum {
    ATTACH_EVENTS = MONITOR_MODULE_LOADS | MONITOR_THREADS | MONITOR_SUSPENDS,
    LAUNCH_EVENTS = ATTACH_EVENTS | MONITOR_PRECOMPILED_SEARCHES
};

struct sampler {
    struct com_object *info;
    uint64_t period;
    _Atomic uint32_t options; // of enum sampler_option
    uint16_t runtime_major;
    uint64_t start; // of this recording
    bool is_attached;
    clr_id core_library;   // known only after a launch
    _Atomic bool is_ready; // it has caught up, and events are wanted
    _Atomic bool is_shutting_down;
    _Atomic bool heeds_jit_events;
    _Atomic bool has_new_code; // since the last look
    _Atomic bool has_news;     // the program has collected garbage or used the thread pool
};

extern struct sampler sampler;

// Whether any of these options is set.
static inline bool sampler_has(uint32_t options)
{
    return sampler.options & options;
}

// life_cycle.c: a recording starts with these two. The first gives CLR_OK or an attach_answer.
hresult life_cycle_begin(const char *settings, bool is_attached);
bool life_cycle_watch(void);
void life_cycle_shut_down(void);
// A thread of the agent's own calls the runtime only between these, and only if the first agrees.
bool life_cycle_begin_using_runtime(void);
void life_cycle_end_using_runtime(void);
// Asks the runtime for these callbacks.
bool sampler_monitor(uint32_t events);

// catch_up.c
enum agent_trouble catch_up(void);

// compilations.c: the first three are for the calling thread's, and the last is for all.
void compilation_start(clr_id function);
// As jit_request_find gave it at the start.
uintptr_t compilation_request(clr_id function);
// Once its code has been reported.
void compilation_finish(clr_id function);
bool compilations_are_under_way(void);

// landmarks.c: a token that is not found is left as it was.
struct landmark {
    const char *type, *method;
    uint32_t token;
};

void landmarks_find(clr_id core_library, struct landmark *landmarks, size_t count);

// multicore_jit.c: the first is for when the core library has loaded.
void multicore_jit_find_landmarks(void);
// Of a precompiled method.
void multicore_jit_before_first_call(clr_id module, uint32_t token);

// runtime_events.c
bool runtime_events_start_jit(void);
// For unload_hold_between_finalizers, until runtime_events_stop.
bool runtime_events_watch_finalizer(void);
bool runtime_events_start(void);
// Returns when to call it again.
uint64_t runtime_events_start_when_due(void);
void runtime_events_stop(void);
void runtime_events_deliver(clr_id provider, uint32_t id, struct span payload,
                            const struct registers *at);

// stack_events.c: `at` is a place in the calling thread's stack.
void report_allocation(clr_id type, uint64_t bytes, const struct registers *at);
void report_lock_wait(uint64_t nanoseconds, const struct registers *at);
// The name is UTF-16.
void report_exception(struct span type_name, const struct registers *at);

// waits.c: returns when to call it again.
uint64_t waits_look_when_due(void);
void waits_deinit(void);

// describe.c: adds what the recorder needs to name a function.
struct method_token {
    clr_id module;
    uint32_t token;
};

struct method_token describe_function(struct packet *packet, clr_id function);
void describe_dynamic_function(struct packet *packet, clr_id function);
void describe_class(struct packet *packet, clr_id type);
// Called as each module loads, since methods of emitted ones are described in another way.
void describe_note_emitted_module(void);

// modules.c
void report_module(clr_id id);

// code.c: reports the body that the calling thread has just compiled.
void report_code(clr_id function, clr_id rejit, bool is_dynamic);
void report_body(const struct wire_code *code, bool is_dynamic);
// Adds the wire_code and its parts.
void describe_code(struct packet *packet, const struct wire_code *code, bool is_dynamic);
// The same for a dynamic method from before an attach.
void describe_mortal_code(struct packet *packet, const struct wire_code *code,
                          struct span description);

// mappings.c: for when the kernel does not tell the recorder what is mapped.
void mappings_note_composite(bool is_bundled);
void report_mappings(void);
void report_mappings_if_changed(void);

// timers.c
bool timers_enable(void);
bool timers_are_enabled(void);
void timers_add_thread(uint32_t thread);
// Starts and stops timers to match the threads that exist.
void timers_follow_threads(void);
// The same, however lately that was done.
void timers_follow_threads_now(void);
void timers_report_exit(void);
void timers_stop_all(void);
