// One body that the JIT made. Its record is kept as it came, since few bodies are ever sampled.
#pragma once

#include "recorder/code/descriptions.h"

struct compiled_code {
    struct wire_code header;
    struct described_method method;
    enum code_kind kind;
    struct span parts[CODE_PART_COUNT];
    uint8_t storage[];
};

// From the rest of a RECORD_CODE. NULL when it is malformed. The caller frees it.
struct compiled_code *compiled_code_new(struct cursor *record);

// The body or funclet that holds an offset.
struct code_piece {
    uint32_t start;
    struct span instructions, unwind_data;
    bool is_funclet;
};

// False when there is no unwind data.
bool compiled_code_piece(const struct compiled_code *code, uint32_t offset,
                         struct code_piece *piece);

struct code_place {
    uint32_t offset;
    bool is_call;
    const char *callee; // as metadata names it; NULL unless that is a managed method
};

// Appends to an stb_ds array the method's frame at a place, then those inlined there.
void compiled_code_frames(const struct compiled_code *code, const struct code_place *place,
                          struct describer *describer, struct code_map *map, uint32_t **frames);
