#include "recorder/instrument/probes.h"

#include "formats/metadata_query.h"
#include "formats/signature.h"
#include "recorder/instrument/runtime_async.h"
#include "recorder/instrument/tail_calls.h"

enum {
    IMPL_AGGRESSIVE_OPTIMIZATION = 0x200,
    ZERO_LOOP_SIZE = 15
};

static void emit_address(struct il_edit *edit, enum relocation_kind kind, uint32_t addend)
{
    il_emit_mark(edit, 1, kind, addend);
    il_emit(edit, IL_LDC_I8, addend);
    il_emit(edit, IL_CONV_U, 0);
}

// The agent's functions are called with the managed convention, which for one integer is the
// native one too, and which has no transition to pay for.
static void emit_call(struct il_edit *edit, enum relocation_kind function)
{
    emit_address(edit, function, 0);
    il_emit_mark(edit, 1, RELOCATE_SIGNATURE, 0);
    il_emit(edit, IL_CALLI, 0);
}

// Methods that tail-call each other for ever never return to a place where the collector can stop
// them, and the JIT would count on our call to be one. A loop with no call, though it never
// repeats, makes the JIT let the method be stopped anywhere. The same goes for a loop whose
// `await` is inlined.
static void keep_interruptible(struct plan_builder *plan)
{
    if (!il_has_tail_call(&plan->body) && !plan->is_runtime_async)
        return;
    emit_address(&plan->edit, RELOCATE_PLAN, offsetof(struct plan_header, zero));
    il_emit(&plan->edit, IL_VOLATILE, 0);
    il_emit(&plan->edit, IL_LDIND_I4, 0);
    il_emit(&plan->edit, IL_BRTRUE_S, (uint64_t)-ZERO_LOOP_SIZE);
}

static void insert_find_counters(struct plan_builder *plan, enum il_place place, uint32_t index,
                                 uint16_t counters_local)
{
    il_insert(&plan->edit, place, index, 0);
    emit_address(&plan->edit, RELOCATE_PLAN, 0);
    emit_call(&plan->edit, RELOCATE_COUNTERS);
    il_emit_local(&plan->edit, IL_STLOC, counters_local);
}

// Wherever a runtime-async method may find itself on another thread.
static void find_counters_again(struct plan_builder *plan, uint16_t counters_local)
{
    for (uint32_t i = 0; i < il_count(&plan->body); i++)
        if (may_suspend(plan->module->metadata, &plan->body, i))
            insert_find_counters(plan, PLACE_AFTER, i, counters_local);
    array_each (clause, plan->body.clauses) {
        insert_find_counters(plan, PLACE_HANDLER, clause->handler_start, counters_local);
        if (clause->kind == CLAUSE_FILTER)
            insert_find_counters(plan, PLACE_HANDLER, clause->filter_start, counters_local);
    }
}

bool probes_begin_counting(struct plan_builder *plan, uint16_t *counters_local)
{
    static const uint8_t native_int = ELEMENT_I;
    plan->edit.stack = plan->mode == MODE_HITS ? 2 : 3;
    *counters_local = 0;
    if (plan->mode == MODE_HITS)
        return true;
    if (!plan_add_local(plan, span_of(&native_int, 1), counters_local))
        return false;
    insert_find_counters(plan, PLACE_ENTRY, 0, *counters_local);
    keep_interruptible(plan);
    if (plan->is_runtime_async)
        find_counters_again(plan, *counters_local);
    return true;
}

static void emit_increment(struct il_edit *edit, uint16_t counters_local, uint32_t counter)
{
    il_emit_local(edit, IL_LDLOC, counters_local);
    il_emit(edit, IL_LDC_I4, counter * sizeof(uint64_t));
    const enum il_opcode rest[] = {IL_ADD,     IL_DUP, IL_LDIND_I8, IL_LDC_I4_1,
                                   IL_CONV_I8, IL_ADD, IL_STIND_I8};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        il_emit(edit, rest[i], 0);
}

// Threads that keep storing to one cache line fight over it. Where a method will be compiled again,
// the agent drops the probes that have fired; where it will not, a probe looks before it stores.
static void emit_hit(struct plan_builder *plan, uint32_t counter)
{
    struct il_edit *edit = &plan->edit;
    uint32_t flags =
        metadata_get(plan->module->metadata, plan->token, COLUMN_METHOD_DEF_IMPL_FLAGS);
    bool compiled_once =
        plan->is_debuggable || plan->is_untiered || (flags & IMPL_AGGRESSIVE_OPTIMIZATION);
    if (compiled_once) {
        emit_address(edit, RELOCATE_COUNTER, counter);
        il_emit(edit, IL_LDIND_U1, 0);
        il_emit(edit, IL_BRTRUE_S, HIT_PROBE_SIZE);
    }
    emit_address(edit, compiled_once ? RELOCATE_COUNTER : RELOCATE_HIT, counter);
    il_emit(edit, IL_LDC_I4_1, 0);
    il_emit(edit, IL_STIND_I1, 0);
}

uint32_t probe_count(struct plan_builder *plan, uint16_t counters_local, enum il_place place,
                     uint32_t index, uint32_t way)
{
    il_insert(&plan->edit, place, index, way);
    if (plan->mode == MODE_HITS)
        emit_hit(plan, plan->counter_count);
    else
        emit_increment(&plan->edit, counters_local, plan->counter_count);
    return plan->counter_count++;
}

static bool add_result_local(struct plan_builder *plan)
{
    struct cursor signature =
        cursor_of(metadata_method_signature(plan->module->metadata, plan->token));
    signature_read_header(&signature);
    signature_skip_modifiers(&signature);
    plan->edit.result_local = IL_NO_LOCAL;
    if (cursor_peek(&signature) == ELEMENT_VOID)
        return true;
    struct span type = signature_skip_type(&signature);
    if (signature.failed)
        return plan_refuse(plan, "its signature is damaged");
    uint16_t local;
    if (!plan_add_local(plan, type, &local))
        return false;
    plan->edit.result_local = local;
    return true;
}

static void emit_trace_call(struct plan_builder *plan, enum relocation_kind function)
{
    il_emit(&plan->edit, IL_LDC_I4, plan->trace_id);
    il_emit(&plan->edit, IL_CONV_U, 0);
    emit_call(&plan->edit, function);
}

bool probes_trace(struct plan_builder *plan, uint32_t trace_id)
{
    plan->trace_id = trace_id;
    plan->edit.stack = 2;
    il_insert(&plan->edit, PLACE_ENTRY, 0, 0);
    emit_trace_call(plan, RELOCATE_ENTER);
    keep_interruptible(plan);
    // No code of such a method runs as it is suspended, so its clock could stop only between a call
    // and its `await`. But parted from that, the callee makes a task, and throws once more.
    if (plan->is_runtime_async) {
        emit_trace_call(plan, RELOCATE_LEAVE);
        return true;
    }
    il_insert(&plan->edit, PLACE_EXIT, 0, 0);
    emit_trace_call(plan, RELOCATE_LEAVE);
    return add_result_local(plan) && tail_calls_carry_arguments(plan);
}
