// Tells the recorder whenever a thread is found waiting in a new place, or running again. It only
// looks: a thread whose CPU time has not moved is where it was.
#include "agent/sampler/sampler.h"

#include "agent/sampler/thread_set.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/guest_stack.h"
#include "os/peek.h"

enum {
    REST_TO_WORK = 100 // so looking takes about 1% of a processor, however many threads there are
};

static struct thread_set threads;
static uint8_t *stack_copy;
static uint64_t last_look, next_look, usual_cost;
static uint64_t moment_of_change; // as well as it can be told: halfway between two looks

void waits_deinit(void)
{
    thread_set_deinit(&threads);
    free(stack_copy);
    stack_copy = NULL;
    last_look = next_look = usual_cost = 0;
}

static void post_change(enum record_type type, uint32_t thread, const struct registers *registers,
                        struct span stack)
{
    struct {
        struct wire_header header;
        struct wire_wait wait;
    } record = {{sizeof record, type, clock_now(), thread}, {*registers, moment_of_change}};
    outbox_post_with(span_of(&record, sizeof record), stack);
}

static void see_thread(uint32_t thread)
{
    if (!thread_set_find(&threads, thread) && thread != guest_thread_id())
        thread_set_add(&threads, thread);
}

static void forget_thread(struct known_thread *ended)
{
    post_change(RECORD_WALL_ENDED, ended->thread, &(struct registers){0}, (struct span){0});
    thread_set_remove(&threads, ended);
}

static void look_at(struct known_thread *known)
{
    uint64_t before, after, stack_end;
    if (!guest_thread_cpu_time(known->thread, &before)) {
        forget_thread(known);
        threads.last_search = 0; // another may have taken its place in the count
        return;
    }
    if (before == known->cpu_time && known->state == THREAD_WAITING)
        return;
    struct registers at = {0};
    size_t size = 0;
    bool is_waiting = guest_waiting_thread(known->thread, &at, &stack_end);
    if (is_waiting)
        size = peek_memory(known->thread, at.sp, min_u64(stack_end - at.sp, WIRE_MAX_STACK),
                           stack_copy);
    // If it ran meanwhile, the copy may be of two stacks.
    is_waiting = is_waiting && guest_thread_cpu_time(known->thread, &after) && after == before;
    if (is_waiting && !outbox_has_room(size, WIRE_RING_SIZE / 2))
        return; // until the next look
    if (is_waiting)
        post_change(RECORD_WALL_WAITING, known->thread, &at, span_of(stack_copy, size));
    else if (known->state != THREAD_RUNNING)
        post_change(RECORD_WALL_RUNNING, known->thread, &at, (struct span){0});
    known->state = is_waiting ? THREAD_WAITING : THREAD_RUNNING;
    known->cpu_time = before;
}

uint64_t waits_look_when_due(void)
{
    uint64_t now = clock_now();
    if (now < next_look)
        return next_look;
    if (!stack_copy && !(stack_copy = malloc(WIRE_MAX_STACK)))
        return UINT64_MAX;
    uint64_t cpu_time = clock_thread_cpu();
    moment_of_change = last_look ? last_look + (now - last_look) / 2 : now;
    if (thread_set_needs_search(&threads))
        guest_each_thread(see_thread);
    for (size_t i = threads.count; i--;)
        look_at(&threads.items[i]);

    // The interval follows the cost slowly, so that it says nothing about what threads are doing,
    // and varies, so that it keeps in step with nothing.
    uint64_t cost = min_u64(clock_thread_cpu() - cpu_time, usual_cost * 4 + MILLISECOND);
    usual_cost = (usual_cost * 7 + cost) / 8;
    uint64_t interval = max_u64(usual_cost * REST_TO_WORK, WIRE_SHORTEST_WALL_INTERVAL);
    outbox_note_wall_interval(interval);
    last_look = now;
    next_look = now + interval / 2 + now * 2654435761U % interval;
    return next_look;
}
