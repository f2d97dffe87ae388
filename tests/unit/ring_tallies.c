#include "support/property.h"
#include "support/unit.h"
#include "wire/ring.h"

static void nothing_is_lost_without_being_counted(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(6);
    os_file file = memory_file_create(RING_FILE_SIZE);
    struct ring ring;
    assert_true(ring_init(&ring, file));
    os_file_close(file);

    uint64_t expected[2 * RING_TALLIES] = {0}, events = 20000;
    for (uint64_t i = 0; i < events; i++) {
        uint16_t type = (uint16_t)prng_below(&prng, COUNT_OF(expected));
        ring_tally(&ring, STACK_EVENT_EXCEPTION, span_of(&type, sizeof type), 1);
        expected[type]++;
    }
    for (size_t i = 0; i < RING_TALLIES; i++) {
        const struct ring_tally *tally = &ring.control->tallies[i];
        uint16_t type;
        memcpy(&type, tally->description, sizeof type);
        assert_int_equal(tally->weight, expected[type]);
        events -= tally->weight;
    }
    assert_int_equal(ring.control->dropped_events, events);
    ring_deinit(&ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_is_lost_without_being_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
