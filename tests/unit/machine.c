// Whatever the processor: damaged code, unwind data and inline trees are read within their bounds.
#include "formats/machine.h"
#include "base/memory.h"
#include "formats/inline_tree.h"
#include "support/property.h"
#include "support/unit.h"

static struct span random_bytes(struct prng *prng, uint8_t **storage)
{
    size_t size = prng_below(prng, 40);
    *storage = xcalloc(size, 1);
    prng_fill(prng, *storage, size);
    // Small numbers make counts and operation codes that are valid.
    for (size_t i = 0; i < size; i++)
        (*storage)[i] &= prng_below(prng, 2) ? 0xff : 0x03;
    return span_of(*storage, size);
}

static void random_unwind_data_gives_a_rule_or_none(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(7);
    size_t known = 0;
    for (int round = 0; round < 100000; round++) {
        AUTO_FREE uint8_t *data_storage = NULL;
        AUTO_FREE uint8_t *code_storage = NULL;
        struct span bytes = random_bytes(&prng, &data_storage);
        struct span data = machine_unwind_data(bytes), code = random_bytes(&prng, &code_storage);
        uint32_t offset = (uint32_t)prng_below(&prng, 50);
        struct unwind_rule rule = machine_unwind_rule(data, code, offset, round % 2);
        assert_true(data.size <= bytes.size);
        assert_in_range(rule.base, UNWIND_UNKNOWN, UNWIND_FROM_FP);
        assert_true(offset <= code.size + 8 || !machine_follows_call(code, offset));
        known += rule.base != UNWIND_UNKNOWN;
    }
    assert_true(known > 100);
}

static void an_inline_tree_has_no_more_entries_than_bytes(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(8);
    for (int round = 0; round < 100000; round++) {
        AUTO_FREE uint8_t *storage = NULL;
        struct span bytes = random_bytes(&prng, &storage);
        struct inline_reader reader = inline_reader_of(bytes);
        size_t entries = 0;
        while (inline_next_node(&reader) || inline_next_mapping(&reader))
            entries++;
        assert_true(entries <= bytes.size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_unwind_data_gives_a_rule_or_none),
        cmocka_unit_test(an_inline_tree_has_no_more_entries_than_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
