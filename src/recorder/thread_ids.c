#include "recorder/thread_ids.h"

#include "base/span.h"
#include "base/table.h"
#include "os/clock.h"
#include "os/process_threads.h"

// Long enough for a thread's last records, and too short for its ID to be given out again.
#define REMEMBERED_FOR (3 * SECOND)

struct thread_id {
    uint32_t key, value;
    uint64_t seen;
};

void thread_ids_init(struct thread_ids *ids, uint32_t pid)
{
    *ids = (struct thread_ids){pid, process_thread_inner_id(pid, pid) != 0};
}

void thread_ids_deinit(struct thread_ids *ids)
{
    hmfree(ids->by_inner);
    hmfree(ids->by_outer);
}

static void forget_ended(struct thread_id **table, uint64_t now)
{
    for (size_t i = hmlenu(*table); i--;) {
        struct thread_id id = (*table)[i];
        if (now - id.seen > REMEMBERED_FOR)
            (void)hmdel(*table, id.key);
    }
}

static void look_again(struct thread_ids *ids, uint64_t now)
{
    AUTO_ARRAY uint32_t *threads = process_thread_ids(ids->pid);
    array_each (outer, threads) {
        uint32_t inner = hmget(ids->by_outer, *outer);
        if (!inner)
            inner = process_thread_inner_id(ids->pid, *outer);
        if (!inner)
            continue;
        hmputs(ids->by_outer, ((struct thread_id){*outer, inner, now}));
        hmputs(ids->by_inner, ((struct thread_id){inner, *outer, now}));
    }
    if (!threads)
        return; // the process has ended, and its last records are still to come
    forget_ended(&ids->by_inner, now);
    forget_ended(&ids->by_outer, now);
}

uint32_t thread_ids_outer(struct thread_ids *ids, uint32_t inner)
{
    if (!ids->differ || !inner)
        return inner;
    uint64_t now = clock_now();
    struct thread_id known = hmgets(ids->by_inner, inner);
    if (known.value && now - known.seen <= REMEMBERED_FOR)
        return known.value;
    look_again(ids, now);
    uint32_t outer = hmget(ids->by_inner, inner);
    if (!outer)
        outer = known.value ? known.value : inner;
    hmputs(ids->by_inner, ((struct thread_id){inner, outer, now}));
    return outer;
}

uint32_t thread_ids_inner(struct thread_ids *ids, uint32_t outer)
{
    return ids->differ ? process_thread_inner_id(ids->pid, outer) : outer;
}
