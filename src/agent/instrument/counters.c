#include "agent/instrument/counters.h"

#include "agent/instrument/arena.h"
#include "os/guest.h"
#include "os/thread.h"

// A thread that ends leaves its set to the next one, so memory follows the most threads at once.
struct counter_set {
    struct counter_set *next_spare;
    uint64_t *by_plan[MAX_PLANS];
};

// A page of stack belongs to one thread, and looking it up is quicker than the call that finds a
// thread-local variable. A slot stays with its thread until that ends.
struct stack_slot {
    _Atomic uintptr_t page;
    struct counter_set *_Atomic set;
};

enum {
    PAGE_BITS = 12,
    SLOT_BITS = 12
};

static struct stack_slot slots[1 << SLOT_BITS];
PROBE_LOCAL struct counter_set *own_set;
static struct counter_set *spare_sets;
static struct thread_lock spare_lock; // held only to link or unlink a set
static struct thread_exit_hook exit_hook;

static void give_back(void *value)
{
    struct counter_set *set = value;
    own_set = NULL;
    for (struct stack_slot *slot = slots; slot < slots + COUNT_OF(slots); slot++)
        if (slot->set == set) {
            slot->set = NULL;
            slot->page = 0;
        }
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

__attribute__((noinline)) static uint64_t *find_counters(struct plan_header *plan,
                                                         struct stack_slot *slot, uintptr_t page)
{
    uint64_t *counters = own_set ? own_set->by_plan[plan->id] : NULL;
    if (!counters)
        counters = make_counters(plan);
    uintptr_t unused = 0;
    if (own_set && !slot->page && atomic_compare_exchange_strong(&slot->page, &unused, page))
        slot->set = own_set;
    return counters;
}

uint64_t *counters_of_thread(struct plan_header *plan)
{
    uintptr_t page = (uintptr_t)__builtin_dwarf_cfa() >> PAGE_BITS;
    struct stack_slot *slot = &slots[page * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
    uint64_t *counters = slot->page == page ? slot->set->by_plan[plan->id] : NULL;
    return counters ? counters : find_counters(plan, slot, page);
}
