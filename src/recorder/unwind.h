// The one unwinder. It follows exact rules through the bytes of stack that a sample holds, and the
// sample's chain of frame pointers beyond them.
#pragma once

#include "recorder/code/code_map.h"

struct raw_sample {
    struct registers registers;
    struct span stack; // from the stack pointer up
    struct span chain; // 64-bit return addresses, innermost first; may be empty
    bool chain_is_cut;
    uint32_t live_thread; // whose memory may be read for more of the stack, or 0
};

struct unwinder {
    struct site **sites; // stb_ds array, innermost first; NULL stands for unknown code
    bool rooted;
    bool outgrew_sample; // the stack went on past the sample's bytes

    struct site **spare_sites;
    uint8_t *live_stack;
};

void unwinder_deinit(struct unwinder *unwinder);

void unwind(struct unwinder *unwinder, struct code_map *map, const struct raw_sample *sample);
