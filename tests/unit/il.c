#include "il/disassemble.h"
#include "support/il_check.h"
#include "support/property.h"
#include "support/unit.h"

#define BYTES(...) span_of((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define TINY(size) ((size) << 2 | IL_HEADER_TINY)

enum {
    MOST_INSTRUCTIONS = 120,
    MOST_CASES = 4
};

static enum il_opcode random_opcode(struct prng *prng)
{
    enum il_opcode opcode;
    do
        opcode = (enum il_opcode)prng_below(prng, IL_OPCODE_LIMIT);
    while (!il_opcodes[opcode].name);
    return opcode;
}

struct sketch {
    uint32_t count;
    enum il_opcode opcodes[MOST_INSTRUCTIONS];
    uint32_t cases[MOST_INSTRUCTIONS], offsets[MOST_INSTRUCTIONS + 1];
};

// An instruction that does not follow a prefix, at or before `index`.
static uint32_t start_at(const struct sketch *sketch, uint32_t index)
{
    while (index > 0 && il_opcodes[sketch->opcodes[index - 1]].flow == FLOW_PREFIX)
        index--;
    return sketch->offsets[index];
}

static void append_code(struct prng *prng, const struct sketch *sketch, uint32_t i,
                        struct buffer *out)
{
    enum il_operand operand = il_opcodes[sketch->opcodes[i]].operand;
    uint32_t next = sketch->offsets[i + 1];
    uint32_t near = (uint32_t)min_u64(i - min_u64(i, 2) + prng_below(prng, 6), sketch->count - 1);
    uint32_t far = (uint32_t)prng_below(prng, sketch->count);
    il_append_instruction(out, sketch->opcodes[i],
                          operand == OPERAND_SHORT_TARGET ? start_at(sketch, near) - next
                          : operand == OPERAND_TARGET     ? start_at(sketch, far) - next
                          : operand == OPERAND_TARGETS    ? sketch->cases[i]
                                                          : prng_next(prng));
    for (uint32_t way = 0; way < sketch->cases[i]; way++)
        buffer_u32(out, start_at(sketch, (uint32_t)prng_below(prng, sketch->count)) - next);
}

static void append_clauses(struct prng *prng, const struct sketch *sketch, struct buffer *out)
{
    static const uint32_t kinds[] = {CLAUSE_CATCH, CLAUSE_FILTER, CLAUSE_FINALLY, CLAUSE_FAULT};
    uint32_t size = sketch->offsets[sketch->count], middle = start_at(sketch, sketch->count / 2);
    buffer_align(out, 4);
    buffer_u32(out, IL_SECTION_CLAUSES | IL_SECTION_FAT | (4 + IL_FAT_CLAUSE_SIZE) << 8);
    uint32_t clause[] = {kinds[prng_below(prng, 4)], 0, middle, middle, size - middle, 0};
    buffer_append(out, clause, sizeof clause);
}

// Any instructions in any order: well formed, though they would not run.
static void random_body(struct prng *prng, struct buffer *out)
{
    struct sketch sketch = {20 + (uint32_t)prng_below(prng, MOST_INSTRUCTIONS - 20)};
    for (uint32_t i = 0; i < sketch.count; i++) {
        enum il_opcode opcode = sketch.opcodes[i] =
            i + 1 < sketch.count ? random_opcode(prng) : IL_RET;
        sketch.cases[i] = opcode == IL_SWITCH ? (uint32_t)prng_below(prng, MOST_CASES + 1) : 0;
        sketch.offsets[i + 1] = sketch.offsets[i] + 1 + ((int)opcode >= IL_TWO_BYTE_BASE) +
                                il_operand_size(il_opcodes[opcode].operand) + 4 * sketch.cases[i];
    }
    bool has_clauses = prng_below(prng, 2);
    buffer_truncate(out, 0);
    buffer_u16(out, 0x3000 | IL_HEADER_FAT | (has_clauses ? IL_HEADER_MORE_SECTIONS : 0));
    buffer_u16(out, (uint16_t)prng_below(prng, 20));
    buffer_u32(out, sketch.offsets[sketch.count]);
    buffer_u32(out, 0);
    for (uint32_t i = 0; i < sketch.count; i++)
        append_code(prng, &sketch, i, out);
    if (has_clauses)
        append_clauses(prng, &sketch, out);
}

static void expect_sound(const struct il_body *body)
{
    const char *problem = il_check(body);
    if (problem)
        fail_msg("%s", problem);
}

static void random_bodies_keep_their_meaning(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(1);
    AUTO_BUFFER struct buffer bytes = {0};
    struct il_body body CLEANUP(il_body_deinit) = {0};
    for (int round = 0; round < 2000; round++) {
        random_body(&prng, &bytes);
        assert_true(il_body_decode(buffer_span(&bytes), &body, NULL));
        expect_sound(&body);
    }
}

static void damaged_bodies_are_refused_or_sound(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(2);
    AUTO_BUFFER struct buffer bytes = {0};
    struct il_body body CLEANUP(il_body_deinit) = {0};
    size_t refused = 0, size;
    for (int round = 0; round < 5000; round++) {
        random_body(&prng, &bytes);
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, bytes.data, bytes.size, &size);
        if (il_body_decode(span_of(copy, size), &body, NULL))
            expect_sound(&body);
        else
            refused++;
    }
    assert_in_range(refused, 1000, 4900);
}

static void expect_refusal(struct span bytes, const char *message)
{
    struct il_body body CLEANUP(il_body_deinit) = {0};
    struct error error;
    assert_false(il_body_decode(bytes, &body, &error));
    assert_string_equal(error.message, message);
}

static void refusals_name_their_cause(void **state)
{
    (void)state;
    expect_refusal(BYTES(0), "the body has no valid header");
    expect_refusal(BYTES(TINY(2), IL_RET), "the body is cut short");
    expect_refusal(BYTES(TINY(2), IL_NOP, 0x24), "unknown opcode at IL_0001");
    expect_refusal(BYTES(TINY(2), IL_LDC_I4, 1), "the code ends inside IL_0000");
    expect_refusal(BYTES(TINY(1), IL_NOP), "control runs off the end of the code");
    expect_refusal(BYTES(TINY(3), IL_BR_S, 0xff, IL_RET),
                   "a branch goes to IL_0001, where no instruction starts");
    expect_refusal(BYTES(TINY(6), IL_SWITCH, 0xff, 0xff, 0xff, 0xff, IL_RET),
                   "the code ends inside IL_0000");
}

static void expect_with_exit_code(struct span bytes, const char *expected)
{
    struct il_body body CLEANUP(il_body_deinit) = {0};
    struct il_edit edit CLEANUP(il_edit_deinit) = {.result_local = 5};
    struct il_encoded encoded CLEANUP(il_encoded_deinit) = {0};
    assert_true(il_body_decode(bytes, &body, NULL));
    il_insert(&edit, PLACE_EXIT, 0, 0);
    il_emit(&edit, IL_BREAK, 0);
    assert_true(il_encode(&body, &edit, false, &encoded, NULL));
    assert_true(il_body_decode(buffer_span(&encoded.bytes), &body, NULL));
    AUTO_BUFFER struct buffer text = {0};
    for (uint32_t i = 0; i < il_count(&body); i++) {
        il_describe_instruction(&text, &body, i);
        buffer_string(&text, "; ");
    }
    array_each (clause, body.clauses)
        il_describe_clause(&text, &body, clause);
    assert_string_equal(buffer_text(&text), expected);
}

static void exit_code_runs_on_return_and_on_exception(void **state)
{
    (void)state;
    expect_with_exit_code(BYTES(TINY(2), IL_LDC_I4_1, IL_RET),
                          "IL_0000: ldc.i4.1; IL_0001: stloc.s 5; IL_0003: leave.s IL_0007; "
                          "IL_0005: break; IL_0006: endfinally; "
                          "IL_0007: break; IL_0008: ldloc.s 5; IL_000a: ret; "
                          "try IL_0000 to IL_0005 fault IL_0005 to IL_0007");
}

static void exit_code_moves_a_tail_call_behind_its_handler(void **state)
{
    (void)state;
    expect_with_exit_code(BYTES(TINY(8), 0xfe, 0x14, IL_CALL, 1, 0, 0, 6, IL_RET),
                          "IL_0000: nop; IL_0001: leave.s IL_000d; "
                          "IL_0003: stloc.s 5; IL_0005: leave.s IL_0009; "
                          "IL_0007: break; IL_0008: endfinally; "
                          "IL_0009: break; IL_000a: ldloc.s 5; IL_000c: ret; "
                          "IL_000d: break; IL_000e: tail.; IL_0010: call 0x06000001; IL_0015: ret; "
                          "try IL_0000 to IL_0007 fault IL_0007 to IL_0009");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_bodies_keep_their_meaning),
        cmocka_unit_test(damaged_bodies_are_refused_or_sound),
        cmocka_unit_test(refusals_name_their_cause),
        cmocka_unit_test(exit_code_runs_on_return_and_on_exception),
        cmocka_unit_test(exit_code_moves_a_tail_call_behind_its_handler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
