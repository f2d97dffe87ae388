#include "wire/ring.h"
#include "base/cursor.h"
#include "support/property.h"
#include "support/unit.h"
#include <pthread.h>
#include <sched.h>

enum {
    WRITERS = 3,
    RECORDS_EACH = 20000
};

static int open_ring(void **state)
{
    static struct ring ring;
    os_file file = memory_file_create(RING_FILE_SIZE);
    bool opened = ring_init(&ring, file);
    os_file_close(file);
    *state = &ring;
    return !opened;
}

static int close_ring(void **state)
{
    ring_deinit(*state);
    return 0;
}

static void *write_records(void *ring)
{
    static _Atomic uint32_t writers;
    uint32_t writer = writers++;
    struct prng prng = prng_seeded(writer);
    for (uint64_t number = 0; number < RECORDS_EACH;) {
        size_t body = prng_below(&prng, 2000);
        struct wire_header *record = ring_reserve(ring, sizeof *record + body, false);
        if (!record) {
            sched_yield();
            continue;
        }
        record->thread = writer;
        record->time = number;
        memset(record + 1, (uint8_t)number++, body);
        ring_commit(record, RECORD_CODE);
    }
    return NULL;
}

static void records_of_many_writers_arrive_whole_and_in_order(void **state)
{
    struct ring *ring = *state;
    pthread_t threads[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_records, ring), 0);
    uint64_t next[WRITERS] = {0};
    struct span record;
    for (int left = WRITERS * RECORDS_EACH; left > 0; left--) {
        while (ring_peek(ring, false, &record) != RING_READY)
            sched_yield();
        struct cursor in = cursor_of(record);
        struct wire_header header;
        cursor_copy(&in, sizeof header, &header);
        assert_in_range(header.thread, 0, WRITERS - 1);
        assert_int_equal(header.time, next[header.thread % WRITERS]++);
        while (cursor_remaining(&in))
            if (cursor_u8(&in) != (uint8_t)header.time)
                fail();
        ring_consume(ring, record);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(ring_peek(ring, false, &record), RING_EMPTY);
    assert_true(ring->read_position[LANE_SHORT] + ring->read_position[LANE_LONG] >
                2 * (uint64_t)RING_FILE_SIZE);
}

static void order_holds_across_an_overflow_and_back(void **state)
{
    struct ring *ring = *state;
    struct prng prng = prng_seeded(2);
    uint64_t written = 0, read = 0;
    for (int round = 0; round < 100; round++) {
        for (size_t count = prng_below(&prng, 800); count; count--) {
            struct wire_header *record = ring_reserve(ring, 4000, false);
            if (!record)
                break;
            record->time = written++;
            ring_commit(record, RECORD_CODE);
        }
        struct span record;
        uint64_t seen = read;
        for (struct ring_look look = {0}; ring_look_ahead(ring, &look, &record);)
            assert_int_equal(((const struct wire_header *)record.data)->time, seen++);
        assert_int_equal(seen, written);
        for (size_t count = prng_below(&prng, 1200);
             count && ring_peek(ring, false, &record) == RING_READY; count--) {
            assert_int_equal(((const struct wire_header *)record.data)->time, read++);
            ring_consume(ring, record);
        }
    }
    assert_true(ring->read_position[LANE_SHORT] > 2 * (uint64_t)RING_SHORT_LANE_SIZE);
    assert_true(ring->read_position[LANE_LONG] > WIRE_RING_SIZE);
}

static void samples_are_dropped_and_counted_before_events(void **state)
{
    struct ring *ring = *state;
    while (ring_reserve(ring, 4096, true))
        continue;
    assert_non_null(ring_reserve(ring, 4096, false));
    assert_int_equal(ring->control->dropped_samples, 1);
    assert_int_equal(ring->control->dropped_events, 0);
    assert_true(ring_should_wake_reader(ring));
    assert_false(ring_should_wake_reader(ring));
}

static void a_killed_writer_hides_nothing_after_its_record(void **state)
{
    struct ring *ring = *state;
    ring_reserve(ring, 100, false);
    ring_commit(ring_reserve(ring, 40, false), RECORD_CODE);
    struct span record;
    assert_int_equal(ring_peek(ring, false, &record), RING_BUSY);
    assert_int_equal(ring_peek(ring, true, &record), RING_READY);
    assert_int_equal(record.size, 40);
}

static void a_scribbled_ring_gives_nothing_outside_itself(void **state)
{
    struct ring *ring = *state;
    struct prng prng = prng_seeded(1);
    size_t records = 0;
    for (int round = 0; round < 2000; round++) {
        ring->control->consumed[LANE_LONG] = ring->read_position[LANE_LONG] = WIRE_RING_SIZE - 256;
        ring->control->reserved[LANE_LONG] = WIRE_RING_SIZE - 256 + 48; // as after an overflow
        memcpy(ring->memory.data + RING_FILE_SIZE - 256, &(struct wire_header){48, RECORD_CODE},
               sizeof(struct wire_header));
        for (int i = 0; i < 8; i++)
            ring_commit(ring_reserve(ring, 48, false), RECORD_CODE);
        mutate_bytes(&prng, ring->memory.data + RING_FILE_SIZE - 256, 256);
        struct span record;
        for (struct ring_look look = {0}; ring_look_ahead(ring, &look, &record);)
            assert_true(record.data + record.size <= ring->memory.data + RING_FILE_SIZE);
        for (; ring_peek(ring, true, &record) == RING_READY; records++) {
            assert_true(record.data + record.size <= ring->memory.data + RING_FILE_SIZE);
            ring_consume(ring, record);
        }
    }
    assert_true(records > 2000);
}

#define RING_TEST(name) cmocka_unit_test_setup_teardown(name, open_ring, close_ring)

int main(void)
{
    const struct CMUnitTest tests[] = {RING_TEST(records_of_many_writers_arrive_whole_and_in_order),
                                       RING_TEST(order_holds_across_an_overflow_and_back),
                                       RING_TEST(samples_are_dropped_and_counted_before_events),
                                       RING_TEST(a_killed_writer_hides_nothing_after_its_record),
                                       RING_TEST(a_scribbled_ring_gives_nothing_outside_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
