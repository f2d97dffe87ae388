// Checks that the rewriter keeps the meaning of a decoded body. Each gives NULL, or what is wrong.
#pragma once

#include "il/edit.h"

// An unedited body keeps its code byte for byte, and all that its header and clauses say.
static inline const char *il_check_unedited(const struct il_body *body, struct il_encoded *encoded,
                                            struct il_body *again)
{
    if (!il_encode(body, &(struct il_edit){0}, false, encoded, NULL) ||
        !il_body_decode(buffer_span(&encoded->bytes), again, NULL))
        return "it does not encode and decode";
    if (!span_equal(body->code, again->code))
        return "its code changed";
    if (again->max_stack < body->max_stack || again->locals_token != body->locals_token ||
        again->init_locals != body->init_locals)
        return "its header changed";
    size_t size = arrlenu(body->clauses) * sizeof *body->clauses;
    if (!span_equal(span_of(body->clauses, size),
                    span_of(again->clauses, arrlenu(again->clauses) * sizeof *body->clauses)))
        return "its clauses changed";
    return NULL;
}

// Each insertion is `ldc.i8 LABEL; pop`, with a label that tells its place.
static inline uint64_t il_label(enum il_place place, uint32_t index, uint32_t way)
{
    return (uint64_t)(place + 1) << 56 | (uint64_t)way << 28 | index;
}

static inline void il_insert_label(struct il_edit *edit, enum il_place place, uint32_t index,
                                   uint32_t way)
{
    il_insert(edit, place, index, way);
    il_emit(edit, IL_LDC_I8, il_label(place, index, way));
    il_emit(edit, IL_POP, 0);
}

// Steps over a label, which must be there.
static inline bool il_pass_label(const struct il_body *body, uint32_t *at, uint64_t label)
{
    *at += 2;
    return *at < il_count(body) && body->instructions[*at - 2].opcode == IL_LDC_I8 &&
           body->instructions[*at - 2].operand == label;
}

static inline bool il_takes_label(const struct il_body *body, uint32_t index)
{
    return (index == 0 || il_flow(body, index - 1) != FLOW_PREFIX) &&
           !il_returns_tail_call(body, index);
}

// `starts` has the new index at which each old instruction's label begins, and the end.
static inline const char *il_check_instruction(const struct il_body *body,
                                               const struct il_body *again, const uint32_t *starts,
                                               uint32_t index)
{
    uint32_t at = starts[index];
    if (il_takes_label(body, index) && !il_pass_label(again, &at, il_label(PLACE_BEFORE, index, 0)))
        return "the map misses the code inserted before an instruction";
    const struct il_instruction *old = &body->instructions[index], *now = &again->instructions[at];
    if (il_long_form(old->opcode) != il_long_form(now->opcode) || old->operand != now->operand ||
        old->target_count != now->target_count)
        return "an instruction changed";
    for (uint32_t way = 0; way < il_way_count(body, index); way++) {
        uint32_t to = il_way_target(again, at, way), target = il_way_target(body, index, way);
        if (il_flow(body, index) == FLOW_CONDITION) {
            if (!il_pass_label(again, &to, il_label(PLACE_WAY, index, way)))
                return "a way misses its inserted code";
            if (to != starts[target] && il_flow(again, to) == FLOW_JUMP)
                to = il_way_target(again, to, 0);
        }
        if (to != starts[target])
            return "a way leads somewhere else";
    }
    return NULL;
}

static inline const char *il_check_clauses(const struct il_body *body, const struct il_body *again,
                                           const uint32_t *starts)
{
    if (arrlenu(body->clauses) != arrlenu(again->clauses))
        return "a clause was lost";
    for (size_t i = 0; i < arrlenu(body->clauses); i++) {
        const struct il_clause *old = &body->clauses[i];
        struct il_clause moved = {old->kind,
                                  starts[old->try_start],
                                  starts[old->try_end],
                                  starts[old->handler_start],
                                  starts[old->handler_end],
                                  old->kind == CLAUSE_FILTER ? starts[old->filter_start] : 0,
                                  old->type_token};
        if (memcmp(&moved, &again->clauses[i], sizeof moved) != 0)
            return "a clause covers other code";
    }
    return NULL;
}

// With code inserted at every place, each instruction, way, clause and map entry still fits.
static inline const char *il_check_edited(const struct il_body *body, struct il_encoded *encoded,
                                          struct il_body *again)
{
    struct il_edit edit CLEANUP(il_edit_deinit) = {0};
    il_insert_label(&edit, PLACE_ENTRY, 0, 0);
    for (uint32_t i = 0; i < il_count(body); i++) {
        if (il_takes_label(body, i))
            il_insert_label(&edit, PLACE_BEFORE, i, 0);
        for (uint32_t way = 0; il_flow(body, i) == FLOW_CONDITION && way < il_way_count(body, i);
             way++)
            il_insert_label(&edit, PLACE_WAY, i, way);
    }
    if (!il_encode(body, &edit, false, encoded, NULL) ||
        !il_body_decode(buffer_span(&encoded->bytes), again, NULL))
        return "it does not encode and decode once edited";
    if (arrlenu(encoded->map) != il_count(body) || encoded->map[0].new_offset != 0)
        return "the map does not have an entry for each instruction";

    AUTO_FREE uint32_t *starts = xcalloc(il_count(body) + 1, sizeof *starts);
    for (uint32_t i = 0; i < il_count(body); i++) {
        il_index_at(again, encoded->map[i].new_offset, &starts[i]);
        if (encoded->map[i].old_offset != il_offset(body, i) || starts[i] == il_count(again) ||
            il_offset(again, starts[i]) != encoded->map[i].new_offset)
            return "the map points between instructions";
    }
    starts[il_count(body)] = il_count(again);
    if (!il_pass_label(again, &starts[0], il_label(PLACE_ENTRY, 0, 0)))
        return "the entry code is not first";
    const char *problem = il_check_clauses(body, again, starts);
    for (uint32_t i = 0; !problem && i < il_count(body); i++)
        problem = il_check_instruction(body, again, starts, i);
    return problem;
}

static inline const char *il_check(const struct il_body *body)
{
    struct il_encoded encoded CLEANUP(il_encoded_deinit) = {0};
    struct il_body again CLEANUP(il_body_deinit) = {0};
    const char *problem = il_check_unedited(body, &encoded, &again);
    return problem ? problem : il_check_edited(body, &encoded, &again);
}
