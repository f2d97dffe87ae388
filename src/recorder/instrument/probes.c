#include "recorder/instrument/probes.h"

#include "formats/metadata_query.h"
#include "formats/signature.h"
#include "recorder/instrument/runtime_async.h"
#include "recorder/instrument/tail_calls.h"

enum {
    IMPL_AGGRESSIVE_OPTIMIZATION = 0x200,
    ZERO_LOOP_SIZE = 15,
    NEW_STEP_SIZE = 11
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

// Inserts code wherever a runtime-async method may find itself on another thread.
static void insert_at_resumptions(struct plan_builder *plan,
                                  void (*emit)(struct plan_builder *, uint16_t), uint16_t local)
{
    for (uint32_t i = 0; i < il_count(&plan->body); i++) {
        if (may_suspend(plan->module->metadata, &plan->body, i)) {
            il_insert(&plan->edit, PLACE_AFTER, i, 0);
            emit(plan, local);
        }
    }
    array_each (clause, plan->body.clauses) {
        il_insert(&plan->edit, PLACE_HANDLER, clause->handler_start, 0);
        emit(plan, local);
        // A filter runs before the traced calls that its exception is about to end.
        if (clause->kind == CLAUSE_FILTER && plan->mode != MODE_TRACE) {
            il_insert(&plan->edit, PLACE_HANDLER, clause->filter_start, 0);
            emit(plan, local);
        }
    }
}

static void emit_find_counters(struct plan_builder *plan, uint16_t counters_local)
{
    emit_address(&plan->edit, RELOCATE_PLAN, 0);
    emit_call(&plan->edit, RELOCATE_COUNTERS);
    il_emit_local(&plan->edit, IL_STLOC, counters_local);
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
    il_insert(&plan->edit, PLACE_ENTRY, 0, 0);
    emit_find_counters(plan, *counters_local);
    keep_interruptible(plan);
    if (plan->is_runtime_async)
        insert_at_resumptions(plan, emit_find_counters, *counters_local);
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
    if (plan->is_runtime_async) { // it returns the result of its task, if that has one
        if (cursor_u8(&signature) != ELEMENT_GENERIC_INSTANCE)
            return true;
        signature_skip_type(&signature);
        cursor_compressed(&signature);
    }
    struct span type = signature_skip_type(&signature);
    if (signature.failed)
        return plan_refuse(plan, "its signature is damaged");
    uint16_t local;
    if (!plan_add_local(plan, type, &local))
        return false;
    plan->edit.result_local = local;
    return true;
}

static void insert_trace_call(struct plan_builder *plan, enum il_place place, uint32_t index,
                              enum relocation_kind function)
{
    il_insert(&plan->edit, place, index, 0);
    il_emit(&plan->edit, IL_LDC_I4, plan->trace_id);
    il_emit(&plan->edit, IL_CONV_U, 0);
    emit_call(&plan->edit, function);
}

static void emit_new_step(struct il_edit *edit, uint16_t step, uint32_t trace_id)
{
    il_emit(edit, IL_LDLOCA, step);
    il_emit(edit, IL_LDC_I4, trace_id * STEP_PHASES + STEP_NEW);
    il_emit(edit, IL_CONV_U, 0);
    il_emit(edit, IL_STIND_I, 0);
}

static void emit_step_call(struct il_edit *edit, uint16_t step, enum relocation_kind function)
{
    il_emit(edit, IL_LDLOCA, step);
    il_emit(edit, IL_CONV_U, 0);
    emit_call(edit, function);
}

static void emit_resume(struct plan_builder *plan, uint16_t step)
{
    il_emit(&plan->edit, IL_LDLOCA, step);
    il_emit(&plan->edit, IL_LDIND_I, 0);
    il_emit(&plan->edit, IL_BRTRUE_S, NEW_STEP_SIZE);
    emit_new_step(&plan->edit, step, plan->trace_id + 1);
    emit_step_call(&plan->edit, step, RELOCATE_RESUME);
}

// No code of a method runs as it is suspended, so it pauses before each `await`. That parts the
// `await` from its call, which then returns a task as it would to a state machine. The step's state
// is in a byref local, since the runtime saves no such local: it is 0 just if there was a
// suspension.
static bool trace_steps(struct plan_builder *plan)
{
    static const uint8_t byref[] = {ELEMENT_BYREF, ELEMENT_U1};
    struct il_edit *edit = &plan->edit;
    uint16_t step;
    if (!plan_add_local(plan, span_of(byref, sizeof byref), &step))
        return false;
    il_insert(edit, PLACE_ENTRY, 0, 0);
    emit_new_step(edit, step, plan->trace_id);
    emit_step_call(edit, step, RELOCATE_RESUME);
    keep_interruptible(plan);
    for (uint32_t i = 0; i < il_count(&plan->body); i++) {
        if (may_suspend(plan->module->metadata, &plan->body, i)) {
            il_insert(edit, PLACE_BEFORE, i, 0);
            emit_step_call(edit, step, RELOCATE_PAUSE);
        }
    }
    insert_at_resumptions(plan, emit_resume, step);
    il_insert(edit, PLACE_EXIT, 0, 0);
    emit_step_call(edit, step, RELOCATE_PAUSE);
    return true;
}

bool probes_trace(struct plan_builder *plan, uint32_t trace_id)
{
    plan->trace_id = trace_id;
    plan->edit.stack = 2;
    if (plan->is_runtime_async)
        return trace_steps(plan) && add_result_local(plan);
    insert_trace_call(plan, PLACE_ENTRY, 0, RELOCATE_ENTER);
    keep_interruptible(plan);
    insert_trace_call(plan, PLACE_EXIT, 0, RELOCATE_LEAVE);
    return add_result_local(plan) && tail_calls_carry_arguments(plan);
}
