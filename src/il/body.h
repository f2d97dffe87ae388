// A decoded method body (ECMA-335 II.25.4). Code refers to code by instruction index, and the
// instruction count stands for the end of the code.
#pragma once

#include "base/span.h"
#include "base/table.h"
#include "il/header.h"
#include "il/opcode.h"

struct il_instruction {
    uint64_t operand; // its raw bytes, unless it is a branch or switch
    uint32_t offset;
    uint32_t first_target, target_count; // a range of the body's targets
    enum il_opcode opcode;
};

enum il_clause_kind {
    CLAUSE_CATCH = 0,
    CLAUSE_FILTER = 1,
    CLAUSE_FINALLY = 2,
    CLAUSE_FAULT = 4
};

struct il_clause {
    enum il_clause_kind kind;
    uint32_t try_start, try_end;
    uint32_t handler_start, handler_end;
    uint32_t filter_start; // CLAUSE_FILTER
    uint32_t type_token;   // CLAUSE_CATCH
};

// A zeroed body is ready for use, and decoding into it again reuses its memory.
struct il_body {
    struct span code; // borrowed from the decoded bytes
    uint32_t locals_token;
    uint16_t max_stack;
    bool init_locals;
    struct il_instruction *instructions;
    uint32_t *targets;
    struct il_clause *clauses;
};

void il_body_deinit(struct il_body *body);

// `bytes` starts at the header, and may run on past the body.
bool il_body_decode(struct span bytes, struct il_body *body, struct error *error);

static inline uint32_t il_count(const struct il_body *body)
{
    return (uint32_t)arrlenu(body->instructions);
}

static inline uint32_t il_offset(const struct il_body *body, uint32_t index)
{
    return index < il_count(body) ? body->instructions[index].offset : (uint32_t)body->code.size;
}

static inline enum il_flow il_flow(const struct il_body *body, uint32_t index)
{
    return il_opcodes[body->instructions[index].opcode].flow;
}

static inline bool il_falls_through(const struct il_body *body, uint32_t index)
{
    return il_flow(body, index) <= FLOW_CONDITION;
}

// A branch has a way for each target and, if it can fall through, a last way for that.
static inline uint32_t il_way_count(const struct il_body *body, uint32_t index)
{
    return body->instructions[index].target_count + il_falls_through(body, index);
}

static inline uint32_t il_way_target(const struct il_body *body, uint32_t index, uint32_t way)
{
    const struct il_instruction *branch = &body->instructions[index];
    return way < branch->target_count ? body->targets[branch->first_target + way] : index + 1;
}

// Finds the instruction that starts at `offset`, or the end. What follows a prefix is not a start.
bool il_index_at(const struct il_body *body, uint64_t offset, uint32_t *index);

// The first prefix of an instruction, or the instruction itself if it has none.
uint32_t il_first_prefix(const struct il_body *body, uint32_t index);
bool il_has_prefix(const struct il_body *body, uint32_t index, enum il_opcode prefix);

// Whether this is a `jmp`, or the call after `tail.`.
bool il_is_tail_call(const struct il_body *body, uint32_t index);
// Whether it hands its frame to another method, by `tail.` or `jmp`.
bool il_has_tail_call(const struct il_body *body);
// Whether this is the `ret` that must directly follow a tail call, and so never runs.
bool il_returns_tail_call(const struct il_body *body, uint32_t index);
