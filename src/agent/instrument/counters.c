#include "agent/instrument/counters.h"

#include "agent/instrument/arena.h"
#include "os/guest.h"
#include "os/thread.h"

// A thread that ends leaves its set to the next one, so memory follows the most threads at once.
struct counter_set {
    struct counter_set *next_spare;
    uint64_t *by_plan[MAX_PLANS];
};

PROBE_LOCAL struct counter_set *own_set;
static struct counter_set *spare_sets;
static struct thread_lock spare_lock; // held only to link or unlink a set
static struct thread_exit_hook exit_hook;

static void give_back(void *value)
{
    struct counter_set *set = value;
    own_set = NULL;
    thread_lock(&spare_lock);
    set->next_spare = spare_sets;
    spare_sets = set;
    thread_unlock(&spare_lock);
}

bool counters_init(void)
{
    return thread_exit_hook_init(&exit_hook, give_back);
}

static struct counter_set *take_set(void)
{
    thread_lock(&spare_lock);
    struct counter_set *set = spare_sets;
    if (set)
        spare_sets = set->next_spare;
    thread_unlock(&spare_lock);
    if (!set)
        set = calloc(1, sizeof *set);
    thread_exit_hook_arm(&exit_hook, set);
    return set;
}

__attribute__((noinline)) static uint64_t *make_counters(struct plan_header *plan)
{
    KEEP_ERRNO;
    if (!own_set)
        own_set = take_set();
    if (own_set && !own_set->by_plan[plan->id]) {
        struct probe_block *block =
            probe_arena_take(plan->id, plan->counter_count, sizeof(uint64_t));
        own_set->by_plan[plan->id] = block ? (uint64_t *)(block + 1) : NULL;
    }
    if (own_set && own_set->by_plan[plan->id])
        return own_set->by_plan[plan->id];
    // The plan's own counters are shared by all threads, which may lose counts but never a hit.
    probe_arena->overflowed = true;
    return (uint64_t *)((uint8_t *)plan + plan->counters);
}

uint64_t *counters_of_thread(struct plan_header *plan)
{
    uint64_t *counters = own_set ? own_set->by_plan[plan->id] : NULL;
    return counters ? counters : make_counters(plan);
}
