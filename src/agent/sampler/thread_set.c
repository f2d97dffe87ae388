#include "agent/sampler/thread_set.h"

#include "os/clock.h"
#include "os/guest.h"

void thread_set_deinit(struct thread_set *set)
{
    free(set->items);
    *set = (struct thread_set){0};
}

static size_t place_of(const struct thread_set *set, uint32_t thread)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct known_thread *thread_set_find(struct thread_set *set, uint32_t thread)
{
    size_t place = place_of(set, thread);
    if (place == set->count || set->items[place].thread != thread)
        return NULL;
    set->items[place].seen = true;
    return &set->items[place];
}

struct known_thread *thread_set_add(struct thread_set *set, uint32_t thread)
{
    size_t place = place_of(set, thread);
    if (set->count == set->capacity) {
        size_t capacity = set->capacity * 2 + 64;
        struct known_thread *larger = realloc(set->items, capacity * sizeof *larger);
        if (!larger)
            return NULL;
        set->items = larger;
        set->capacity = capacity;
    }
    struct known_thread *added = set->items + place;
    memmove(added + 1, added, (set->count++ - place) * sizeof *added);
    *added = (struct known_thread){thread, .seen = true};
    return added;
}

bool thread_set_needs_search(struct thread_set *set)
{
    uint64_t now = clock_now(), count = guest_thread_count();
    if (count == set->last_count && now - set->last_search < SECOND)
        return false;
    set->last_search = now;
    set->last_count = count;
    return true;
}

void thread_set_sweep(struct thread_set *set, void (*forget)(const struct known_thread *))
{
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (!set->items[i].seen) {
            forget(&set->items[i]);
            continue;
        }
        set->items[kept] = set->items[i];
        set->items[kept++].seen = false;
    }
    set->count = kept;
}
