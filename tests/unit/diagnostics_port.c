// Replies of a runtime's diagnostics server, whole and damaged.
#include "support/answered_call.h"
#include "support/property.h"
#include "support/unit.h"

static const char started[] = "DOTNET_IPC_V1\0\x1c\0\xff\0\0\0\1\0\0\0\2\0\0\0";
static const char refused[] = "DOTNET_IPC_V1\0\x18\0\xff\xff\0\0\x85\x13\x13\x80";

static void a_reply_gives_a_session_or_an_error_code(void **state)
{
    (void)state;
    uint64_t result;
    assert_int_equal(read_answer(span_of(started, sizeof started - 1), &result), PORT_SUCCEEDED);
    assert_int_equal(result, 0x200000001);
    assert_int_equal(read_answer(span_of(refused, sizeof refused - 1), &result), PORT_FAILED);
    assert_int_equal(result, 0x80131385);
}

static void a_reply_that_is_cut_short_is_no_answer(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof started - 1; size++)
        assert_int_equal(read_answer(span_of(started, size), &(uint64_t){0}), PORT_HUNG_UP);
}

static void a_damaged_reply_is_never_waited_for(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(31);
    int answered = 0;
    for (int round = 0; round < 3000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, started, sizeof started - 1, &size);
        enum port_answer reply = read_answer(span_of(copy, size), &(uint64_t){0});
        assert_int_not_equal(reply, PORT_SILENT);
        answered += reply != PORT_HUNG_UP;
    }
    assert_in_range(answered, 100, 2900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_reply_gives_a_session_or_an_error_code),
                                       cmocka_unit_test(a_reply_that_is_cut_short_is_no_answer),
                                       cmocka_unit_test(a_damaged_reply_is_never_waited_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
