// The optimizer measures an expression tree, of which only the IL is left. So each weight here is
// the least that the instruction can stand for, by src/Compiler/Optimize/Optimizer.fs in
// dotnet/fsharp.
#include "recorder/instrument/fsharp_size.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "formats/signature.h"
#include "recorder/instrument/generated.h"

enum {
    METHOD_VIRTUAL = 0x40,
    IMPL_NO_INLINING = 0x08,
    LARGEST_COPIED = 6, // plus one for each argument
    CASE_SIZE = 2,
    LAMBDA_SIZE = 10,
    LOOP_SIZE = 5,
    TRY_SIZE = 5,
    STATEMENTS_OF_FOR = 2 // `for` and `in`
};

// Those that start between these IL offsets.
static uint32_t count_statements(const struct guest_module *module, uint32_t method, uint32_t first,
                                 uint32_t last)
{
    uint32_t count = 0;
    struct sequence_points points = portable_pdb_sequence_points(&module->symbols.pdb, method);
    for (struct sequence_point point; sequence_points_next(&points, &point);)
        count += !point.hidden && point.il_offset >= first && point.il_offset <= last;
    return count;
}

// A partial application makes a closure too, but one that has no lines.
static bool makes_lambda(const struct guest_module *module,
                         const struct il_instruction *instruction)
{
    if (instruction->opcode != IL_LDSFLD && instruction->opcode != IL_NEWOBJ)
        return false;
    const struct metadata *metadata = module->metadata;
    uint32_t type = type_of_member(metadata, (uint32_t)instruction->operand);
    if (token_table(type) != TABLE_TYPE_DEF || !is_fsharp_closure(metadata, type))
        return false;
    struct metadata_rows rows = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (count_statements(module, token_of(TABLE_METHOD_DEF, row), 0, UINT32_MAX))
            return true;
    return false;
}

// A jump table repeats a target for the values that no case names.
static uint32_t least_cases(const struct il_body *body, uint32_t index)
{
    uint32_t cases = 0;
    for (uint32_t way = 0, furthest = 0; way < body->instructions[index].target_count; way++) {
        cases += il_way_target(body, index, way) > furthest;
        furthest = (uint32_t)max_u64(furthest, il_way_target(body, index, way));
    }
    return cases;
}

static uint32_t call_size(const struct guest_module *module,
                          const struct il_instruction *instruction)
{
    if (makes_lambda(module, instruction))
        return LAMBDA_SIZE;
    if (instruction->opcode != IL_CALL && instruction->opcode != IL_CALLVIRT)
        return instruction->opcode == IL_NEWOBJ;
    // It costs nothing to apply a function value, or to ask which case a union is.
    const char *name = metadata_method_name(module->metadata, (uint32_t)instruction->operand);
    return !text_starts_with(name, "Invoke") && strcmp(name, "get_Tag") != 0;
}

static bool loads_argument(enum il_opcode opcode)
{
    return (opcode >= IL_LDARG_0 && opcode <= IL_LDARG_3) || opcode == IL_LDARG_S ||
           opcode == IL_LDARGA_S;
}

static uint32_t least_size(const struct guest_module *module, const struct il_body *body,
                           uint32_t index)
{
    enum il_opcode opcode = body->instructions[index].opcode;
    if (il_flow(body, index) == FLOW_CONDITION)
        return CASE_SIZE * least_cases(body, index);
    bool is_operation = loads_argument(opcode) || (opcode >= IL_ADD && opcode <= IL_NOT) ||
                        (opcode >= IL_LDFLD && opcode <= IL_STSFLD);
    return (uint32_t)max_u64(is_operation, call_size(module, &body->instructions[index]));
}

static uint64_t least_size_without_loop(const struct guest_module *module,
                                        const struct il_body *body)
{
    uint64_t size = 0, tests = 0;
    for (uint32_t i = 0; i < il_count(body); i++) {
        size += least_size(module, body, i);
        tests += il_flow(body, i) == FLOW_CONDITION ? body->instructions[i].target_count : 0;
    }
    // A lone test has a second case, which it falls into.
    return size + (tests == 1 ? CASE_SIZE : 0);
}

// The first branch back, or 0.
static uint32_t end_of_loop(const struct il_body *body)
{
    for (uint32_t i = 0; i < il_count(body); i++)
        if (body->instructions[i].target_count && il_way_target(body, i, 0) <= i)
            return i;
    return 0;
}

// The code of a loop is spelled out after it was measured, so only its calls and statements are
// sure. One that has no statement fills a collection from a range.
static uint64_t least_size_with_loop(const struct guest_module *module, uint32_t method,
                                     const struct il_body *body, uint32_t end)
{
    uint64_t calls = 0;
    bool uses_argument = false;
    for (uint32_t i = 0; i < il_count(body); i++) {
        calls += call_size(module, &body->instructions[i]);
        uses_argument |= loads_argument(body->instructions[i].opcode);
    }
    uint64_t statements = count_statements(module, method, 0, UINT32_MAX);
    uint32_t start = il_offset(body, il_way_target(body, end, 0));
    if (!count_statements(module, method, start, il_offset(body, end)))
        return calls;
    return LOOP_SIZE + uses_argument +
           max_u64(calls, statements - min_u64(statements, STATEMENTS_OF_FOR));
}

bool fsharp_may_copy(const struct guest_module *module, uint32_t method, const struct il_body *body)
{
    const struct metadata *metadata = module->metadata;
    if ((metadata_get(metadata, method, COLUMN_METHOD_DEF_FLAGS) & METHOD_VIRTUAL) ||
        (metadata_get(metadata, method, COLUMN_METHOD_DEF_IMPL_FLAGS) & IMPL_NO_INLINING) ||
        metadata_method_name(metadata, method)[0] == '.')
        return false;
    struct cursor signature = cursor_of(metadata_method_signature(metadata, method));
    struct signature_header header = signature_read_header(&signature);
    uint64_t arguments =
        max_u64(header.parameter_count, 1) + ((header.flags & SIGNATURE_HAS_THIS) != 0);
    uint32_t loop = end_of_loop(body);
    uint64_t size = TRY_SIZE * arrlenu(body->clauses);
    if (loop)
        size += least_size_with_loop(module, method, body, loop);
    else
        size += least_size_without_loop(module, body);
    return size <= LARGEST_COPIED + arguments;
}
