// Turns raw samples of either source into stacks of the profile.
#include "os/clock.h"
#include "recorder/code/sites.h"
#include "recorder/session.h"

enum {
    TOLERATED_BROKEN_STACKS = 2, // in one thread, before it gets a timer
    STACKS_AROUND_COMPILER = 2   // the runtime's own part of a compilation is short
};

static uint32_t kernel_frame(struct session *session, uint64_t address)
{
    uint32_t frame = hmget(session->kernel_frames, address);
    if (frame)
        return frame;
    struct profile *profile = session->profile;
    if (!session->kernel_module)
        session->kernel_module = profile_add_module(profile, &(struct profile_module){"[kernel]"});
    const char *name = kernel_names_find(&session->kernel_names, address);
    struct profile_function function = {name ? name : "[kernel]", session->kernel_module};
    // No address: it would give away where the kernel is loaded.
    frame = profile_frame(profile, &(struct profile_frame){profile_function(profile, &function),
                                                           CODE_KERNEL, NO_IL_OFFSET});
    hmput(session->kernel_frames, address, frame);
    return frame;
}

static void add_kernel_frames(struct session *session, struct span chain)
{
    for (size_t i = chain.size / sizeof(uint64_t); i--;) {
        struct cursor in = cursor_at(chain, i * sizeof(uint64_t));
        uint32_t frame = kernel_frame(session, cursor_u64(&in) - (i > 0));
        // Where the names are hidden, all the kernel's frames are one.
        if (!arrlenu(session->frames) || arrlast(session->frames) != frame)
            arrput(session->frames, frame);
    }
}

// The runtime does not announce the end of a compilation that throws, as for a missing assembly.
static bool is_under_way(struct jit_job *job, struct site **sites)
{
    job->stacks_outside += job->stacks_outside <= STACKS_AROUND_COMPILER;
    array_each (site, sites)
        if (*site && (*site)->is_compiler)
            job->stacks_outside = 0;
    return job->stacks_outside <= STACKS_AROUND_COMPILER;
}

static enum runtime_work work_of(const struct process *process, const struct thread *thread,
                                 struct site **sites)
{
    if (thread->tid == process->collecting_thread || strcmp(thread->name, ".NET Server GC") == 0 ||
        strcmp(thread->name, ".NET BGC") == 0)
        return WORK_GC;
    return arrlenu(thread->jit_jobs) && is_under_way(&arrlast(thread->jit_jobs), sites)
               ? WORK_JIT
               : WORK_OTHER;
}

void add_user_frames(struct session *session, struct process *process, const struct thread *thread)
{
    struct site **sites = session->unwinder.sites;
    if (!session->unwinder.rooted)
        arrput(session->frames, profile_label_frame(session->profile, CODE_LABEL, FRAME_TRUNCATED));
    // The runtime's present work is what it does below the innermost managed frame.
    size_t working = 0;
    while (working < arrlenu(sites) &&
           (!sites[working] || sites[working]->region->kind == REGION_NATIVE))
        working++;
    enum runtime_work work = work_of(process, thread, sites);
    for (size_t i = arrlenu(sites); i--;) {
        if (sites[i])
            site_add_frames(sites[i], i ? sites[i - 1] : NULL, i < working ? work : WORK_OTHER,
                            &session->describer, process->map, &session->frames);
        else
            arrput(session->frames,
                   profile_label_frame(session->profile, CODE_UNKNOWN, FRAME_UNKNOWN));
    }
}

uint32_t intern_stack(struct session *session, struct thread *thread)
{
    size_t count = arrlenu(session->frames), same = 0;
    while (same < count && same < arrlenu(thread->last_frames) &&
           thread->last_frames[same] == session->frames[same])
        same++;
    arrsetlen(thread->last_frames, count);
    arrsetlen(thread->last_nodes, count);
    uint32_t node = same ? thread->last_nodes[same - 1] : 0;
    for (size_t i = same; i < count; i++) {
        thread->last_frames[i] = session->frames[i];
        thread->last_nodes[i] = node = profile_stack(session->profile, node, session->frames[i]);
    }
    return node;
}

static void add_row(struct session *session, uint32_t thread, uint64_t time, uint64_t weight,
                    uint32_t stack)
{
    arrput(session->profile->samples,
           ((struct profile_sample){session_time(session, time), weight, thread, stack, 1}));
    session->sample_count++;
    session->sampled_time += weight;
}

static void add_sample(struct session *session, struct process *process, struct thread *thread,
                       uint64_t time, uint64_t weight)
{
    if (!arrlenu(session->frames))
        return;
    uint32_t stack = intern_stack(session, thread);
    add_row(session, thread_row(session->profile, process, thread), time, weight, stack);
    note_running_stack(session, process, thread, time, stack);
}

void add_unsampled_time(struct session *session, uint32_t thread, uint64_t time, uint64_t weight,
                        enum code_kind kind, const char *label)
{
    uint32_t frame = profile_label_frame(session->profile, kind, label);
    add_row(session, thread, time, weight, profile_stack(session->profile, 0, frame));
}

// Past the bytes that it copies the kernel has only a short chain of frame pointers, with gaps. A
// thread whose stacks suffer from that gets a timer as well. From then on the timer accounts for
// its time in deep stacks, and the kernel for the rest.
static bool is_left_to_timer(const struct session *session, const struct thread *thread,
                             uint64_t sp)
{
    return sp + session->perf_stack_size < thread->stack_end;
}

static bool is_whole(const struct unwinder *unwinder)
{
    array_each (site, unwinder->sites)
        if (!*site)
            return false;
    return unwinder->rooted;
}

static void request_timer_if_needed(const struct unwinder *unwinder, struct process *process,
                                    struct thread *thread, const struct perf_record *record)
{
    // The kernel copies nothing while a new page of the stack is being brought in.
    if (!unwinder->outgrew_sample || !record->stack.size || !process->agent ||
        thread->timer_requested || (is_whole(unwinder) && !record->chain_is_cut))
        return;
    if (++thread->broken_stacks <= TOLERATED_BROKEN_STACKS)
        return;
    agent_link_request_timer(process->agent, thread->tid);
    thread->timer_requested = true;
}

void handle_kernel_sample(struct session *session, struct process *process, uint64_t time,
                          const struct perf_record *record)
{
    struct thread *thread = process_thread(process, record->tid);
    array_clear(session->frames);
    // While a program is being loaded, the registers are still those of the one before it.
    bool is_loading = record->kernel_chain.size && !process->agent &&
                      !site_at(process->map, record->registers.pc, true);
    if (record->has_registers && !is_loading) {
        if (is_left_to_timer(session, thread, record->registers.sp))
            return;
        if (process->agent) {
            doubt_code_map(process, time);
            place_unreported_code(session, process, record->tid, time);
        }
        struct raw_sample sample = {record->registers, record->stack, record->user_chain,
                                    record->chain_is_cut, record->tid};
        unwind(&session->unwinder, process->map, &sample);
        request_timer_if_needed(&session->unwinder, process, thread, record);
        add_user_frames(session, process, thread);
    }
    add_kernel_frames(session, record->kernel_chain);
    session->samples_without_agent += !process->agent;
    add_sample(session, process, thread, time, session->period);
}

void handle_timer_start(struct session *session, struct process *process, uint64_t time,
                        const struct wire_subject *timer)
{
    uint32_t tid = (uint32_t)timer->id;
    if (timer->value < process_thread(process, tid)->cpu_time)
        process_remove_thread(process, tid); // that one ended, and this one took its ID
    struct thread *thread = process_thread(process, tid);
    if (thread->has_timer)
        return;
    thread->has_timer = thread->awaits_first_interruption = true;
    thread->cpu_time = timer->value;
    if (timer->value < session->period && !session->is_attaching)
        return;
    thread->counted_time = timer->value;
    // A thread that the search at an attach has skipped may be much older than the recording.
    if (!session->perf_stack_size && !session->is_attaching &&
        timer->value <= session_time(session, time))
        add_unsampled_time(session, thread_row(session->profile, process, thread), time,
                           timer->value, CODE_LABEL, "[before sampling began]");
}

// A timer fires at most once a tick, so a sample weighs the CPU time since the one before. The
// first weighs a whole interval, which on average makes up for the time after a thread's last.
static uint64_t weigh_interruption(const struct session *session, struct thread *thread,
                                   uint64_t cpu_time)
{
    uint64_t weight = thread->has_timer ? cpu_time - min_u64(thread->cpu_time, cpu_time) : 0;
    if (thread->awaits_first_interruption || !thread->has_timer)
        weight = max_u64(weight, max_u64(session->period, clock_tick()));
    thread->has_timer = true;
    thread->awaits_first_interruption = false;
    thread->cpu_time = cpu_time;
    thread->counted_time += weight;
    return weight;
}

void handle_timer_sample(struct session *session, struct process *process,
                         struct agent_record *record)
{
    struct wire_sample taken;
    cursor_copy(&record->body, sizeof taken, &taken);
    struct raw_sample sample = {taken.registers, cursor_bytes(&record->body, taken.stack_size)};
    struct thread *thread = process_thread(process, record->header.thread);
    if (taken.dropped_before != thread->dropped_before)
        skip_dropped_time(session, process, thread, record->header.time, taken.cpu_time);
    thread->dropped_before = taken.dropped_before;
    uint64_t weight = weigh_interruption(session, thread, taken.cpu_time);
    if (session->is_attaching)
        return;
    bool is_ours =
        !session->perf_stack_size || is_left_to_timer(session, thread, sample.registers.sp);
    if (sample.stack.size)
        thread->stack_end = max_u64(thread->stack_end, sample.registers.sp + sample.stack.size);
    if (!is_ours)
        return;
    taken.thread_name[sizeof taken.thread_name - 1] = 0;
    if (!thread->has_managed_name)
        thread_rename(session->profile, thread, taken.thread_name);
    unwind(&session->unwinder, process->map, &sample);
    array_clear(session->frames);
    add_user_frames(session, process, thread);
    add_sample(session, process, thread, record->header.time, weight);
}
