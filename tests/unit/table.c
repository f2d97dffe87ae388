#include "base/table.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deleting_from_a_table_that_was_never_filled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
