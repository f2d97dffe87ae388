#include "agent/sampler/thread_set.h"

#include "base/bisect.h"
#include "os/clock.h"
#include "os/guest.h"

void thread_set_deinit(struct thread_set *set)
{
    free(set->items);
    *set = (struct thread_set){0};
}

static size_t place_of(const struct thread_set *set, uint32_t thread)
{
    return bisect(i, set->count, set->items[i].thread < thread);
}

struct known_thread *thread_set_next(struct thread_set *set, uint32_t after)
{
    size_t place = place_of(set, after + 1);
    return place < set->count ? &set->items[place] : NULL;
}

struct known_thread *thread_set_find(struct thread_set *set, uint32_t thread)
{
    struct known_thread *known = thread_set_next(set, thread - 1);
    return known && known->thread == thread ? known : NULL;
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
    *added = (struct known_thread){thread};
    return added;
}

void thread_set_remove(struct thread_set *set, struct known_thread *known)
{
    size_t later = --set->count - (size_t)(known - set->items);
    memmove(known, known + 1, later * sizeof *known);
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
