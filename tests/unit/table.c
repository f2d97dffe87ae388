#include "base/table.h"
#include "base/word_table.h"
#include "support/unit.h"

// Clang's UBSan is what would object.
static void deleting_from_a_table_that_was_never_filled(void **state)
{
    (void)state;
    struct {
        uint32_t value;
        uint64_t key;
    } *table = NULL;
    assert_false(hmdel(table, 7));
    hmput(table, 7, 1);
    assert_true(hmdel(table, 7));
    assert_int_equal(hmlenu(table), 0);
    hmfree(table);
}

static void a_word_table_agrees_with_an_array(void **state)
{
    (void)state;
    static uint64_t expected[600];
    struct word_table table = {0};
    uint64_t random = 1;
    for (int step = 0; step < 200000; step++) {
        random = word_hash(span_of(&random, sizeof random));
        size_t place = random % COUNT_OF(expected);
        expected[place] = random >> 32 & 1 ? random : 0;
        if (expected[place])
            word_table_put(&table, place << 12, expected[place]);
        else
            word_table_remove(&table, place << 12);
        place = (random >> 40) % COUNT_OF(expected);
        assert_int_equal(word_table_get(&table, place << 12), expected[place]);
    }
    size_t visited = 0, present = 0;
    word_table_each (entry, &table)
        visited += entry->value == expected[entry->key >> 12];
    for (size_t place = 0; place < COUNT_OF(expected); place++)
        present += expected[place] != 0;
    assert_true(present > 100);
    assert_int_equal(visited, present);
    assert_int_equal(table.count, present);
    word_table_deinit(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deleting_from_a_table_that_was_never_filled),
        cmocka_unit_test(a_word_table_agrees_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
