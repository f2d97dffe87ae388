// A process in a container knows its threads by other IDs than the recorder and the kernel do.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread_ids {
    uint32_t pid;
    bool differ;
    struct thread_id *by_inner, *by_outer;
};

void thread_ids_init(struct thread_ids *ids, uint32_t pid);
void thread_ids_deinit(struct thread_ids *ids);

// A thread that ended before it could be looked up keeps its ID.
uint32_t thread_ids_outer(struct thread_ids *ids, uint32_t inner);
uint32_t thread_ids_inner(struct thread_ids *ids, uint32_t outer);
