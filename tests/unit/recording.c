#include "profile/recording.h"
#include "os/file.h"
#include "support/caps.h"
#include "support/every_view.h"
#include "support/property.h"
#include "support/recording_bytes.h"

#define PATH "unit-recording.clens"
#define BYTES(...) span_of((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static const char *random_text(struct prng *prng, struct profile *profile)
{
    char text[12] = {'a'};
    prng_fill(prng, text + 1, prng_below(prng, sizeof text - 1));
    return profile_string(profile, prng_below(prng, 4) ? text : "");
}

static uint64_t random_number(struct prng *prng)
{
    return prng_next(prng) >> prng_below(prng, 64);
}

// Written field by field, so that a column which the schema lacks or misplaces shows.
static void grow(struct prng *prng, struct profile *p)
{
#define TEXT random_text(prng, p)
#define NUMBER random_number(prng)
#define WORD (uint32_t) NUMBER
#define BELOW(limit) (uint32_t) prng_below(prng, limit)
#define ROW(table) BELOW(arrlenu(p->table))
    p->info = (struct profile_info){TEXT,   TEXT,   TEXT, NUMBER,   NUMBER, NUMBER,
                                    NUMBER, NUMBER, WORD, BELOW(2), true};
    profile_add_module(p, &(struct profile_module){
                              TEXT,
                              TEXT,
                              TEXT,
                              NUMBER,
                              {BELOW(3), TEXT, TEXT, TEXT, TEXT, BELOW(2), BELOW(2)},
                              {BELOW(3), TEXT, TEXT, TEXT, (uint16_t)NUMBER, (uint16_t)NUMBER}});
    profile_add_process(p, &(struct profile_process){WORD, TEXT, TEXT});
    profile_add_thread(p, &(struct profile_thread){ROW(processes), WORD, TEXT});
    p->threads[1 + BELOW(arrlenu(p->threads) - 1)].name = TEXT;
    p->modules[1 + BELOW(arrlenu(p->modules) - 1)].image.reason = TEXT;
    for (uint32_t left = BELOW(12); left > 0; left--) {
        profile_function(p, &(struct profile_function){TEXT, ROW(modules), WORD, TEXT});
        profile_frame(p, &(struct profile_frame){ROW(functions), BELOW(CODE_KIND_COUNT),
                                                 (int32_t)NUMBER, WORD, NUMBER, TEXT, TEXT});
        uint32_t stack = profile_stack(p, ROW(stacks), ROW(frames));
        arrput(p->samples, ((struct profile_sample){NUMBER, NUMBER, ROW(threads), stack, WORD,
                                                    BELOW(EVENT_COUNT)}));
        arrput(p->method_loads, ((struct profile_method_load){NUMBER, NUMBER, ROW(threads),
                                                              ROW(functions), BELOW(4)}));
        arrput(p->markers,
               ((struct profile_marker){NUMBER, NUMBER, NUMBER, ROW(threads), BELOW(2), TEXT}));
    }
}

static void describe(const struct profile *p, struct buffer *out)
{
    const struct profile_info *i = &p->info;
#define WIDE(value) (unsigned long long)(value)
    buffer_printf(out, "%s|%s|%s %llu %llu %llu %llu %llu %u %d %d\n", i->program, i->source,
                  i->platform, WIDE(i->start_unix_ns), WIDE(i->duration), WIDE(i->period),
                  WIDE(i->dropped_samples), WIDE(i->dropped_events), i->events, i->has_calls,
                  i->complete);
    array_each (m, p->modules)
        buffer_printf(out, "%s|%s|%s %llu %d %s|%s|%s|%s %d %d %d %s|%s|%s %u %u\n", m->name,
                      m->path, m->version, WIDE(m->size), m->identity.kind, m->identity.id,
                      m->identity.pdb_path, m->identity.pdb_id, m->identity.pdb_checksum,
                      m->identity.pdb_is_portable, m->identity.pdb_is_embedded, m->image.use,
                      m->image.reason, m->image.remedy, m->image.target, m->image.major_version,
                      m->image.minor_version);
    array_each (row, p->processes)
        buffer_printf(out, "%u %s|%s\n", row->pid, row->name, row->runtime);
    array_each (row, p->threads)
        buffer_printf(out, "%u %u %s\n", row->process, row->tid, row->name);
    array_each (row, p->functions)
        buffer_printf(out, "%s %u %u\n", row->name, row->module, row->token);
    array_each (row, p->frames)
        buffer_printf(out, "%u %d %d %u %llu %s|%s\n", row->function, row->kind, row->il_offset,
                      row->line, WIDE(row->address), row->file, row->file_hash);
    array_each (row, p->stacks)
        buffer_printf(out, "%u %u\n", row->parent, row->frame);
    array_each (row, p->samples)
        buffer_printf(out, "%llu %llu %u %u %u %d\n", WIDE(row->time), WIDE(row->weight),
                      row->thread, row->stack, row->count, row->event);
    array_each (row, p->method_loads)
        buffer_printf(out, "%llu %llu %u %u %d\n", WIDE(row->time), WIDE(row->duration),
                      row->thread, row->function, row->outcome);
    array_each (row, p->markers)
        buffer_printf(out, "%llu %llu %llu %u %d %s\n", WIDE(row->time), WIDE(row->duration),
                      WIDE(row->value), row->thread, row->kind, row->label);
}

static void take_file(struct recording_writer *writer, struct buffer *file)
{
    assert_true(recording_writer_close(writer, NULL));
    assert_true(file_read(PATH, file, NULL));
    remove(PATH);
}

static void write_random(uint64_t seed, int chunks, struct buffer *file)
{
    struct prng prng = prng_seeded(seed);
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    struct recording_writer *writer = recording_writer_open(PATH, true, NULL);
    for (int i = 0; i < chunks; i++) {
        grow(&prng, &profile);
        assert_true(recording_writer_flush(writer, &profile, NULL));
        assert_int_equal(arrlenu(profile.samples), 0);
    }
    take_file(writer, file);
}

static void what_is_written_is_read(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct buffer file AUTO_BUFFER = {0}, expected AUTO_BUFFER = {0}, actual AUTO_BUFFER = {0};
        write_random(seed, 6, &file);
        struct profile whole CLEANUP(profile_deinit), read CLEANUP(profile_deinit);
        profile_init(&whole);
        profile_init(&read);
        struct prng prng = prng_seeded(seed);
        for (int i = 0; i < 6; i++)
            grow(&prng, &whole);
        assert_true(recording_read(buffer_span(&file), &read, NULL));
        describe(&whole, &expected);
        describe(&read, &actual);
        assert_string_equal(expected.data, actual.data);
        // Rows that were read are found again, not added twice.
        for (uint32_t i = 1; i < arrlenu(whole.stacks); i++)
            assert_int_equal(profile_stack(&read, whole.stacks[i].parent, whole.stacks[i].frame),
                             i);
    }
}

static size_t count_modules(struct span file, bool *damaged)
{
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    *damaged = !recording_read(file, &profile, NULL) || *profile.damage;
    return arrlenu(profile.modules) - 1;
}

// Each chunk adds one module.
static void a_cut_or_a_flipped_bit_loses_only_the_chunks_from_there_on(void **state)
{
    (void)state;
    struct buffer file AUTO_BUFFER = {0};
    size_t ends[4];
    for (int chunks = 0; chunks < 4; chunks++) {
        buffer_truncate(&file, 0);
        write_random(1, chunks, &file);
        ends[chunks] = file.size;
    }
    size_t unnoticed = 0;
    for (size_t at = ends[0], whole = 0; at < file.size; at++) {
        whole += at == ends[whole + 1];
        bool damaged;
        assert_int_equal(count_modules(span_of(file.data, at), &damaged), whole);
        assert_false(damaged);
        file.data[at] ^= 2;
        size_t kept = count_modules(buffer_span(&file), &damaged);
        assert_int_equal(kept, damaged ? whole : 3);
        unnoticed += !damaged;
        file.data[at] ^= 2;
    }
    // A few bits of a zstd frame do not change what it holds.
    assert_in_range(unnoticed, 0, file.size / 100);
}

static void damaged_payloads_never_harm_a_view(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(2);
    FILE *sink = tmpfile();
    size_t accepted = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct buffer file AUTO_BUFFER = {0};
        write_random(seed, 1, &file);
        static uint8_t payload[65536];
        size_t size = ZSTD_decompress(payload, sizeof payload, file.data + 20, file.size - 20);
        assert_false(ZSTD_isError(size));
        for (int round = 0; round < 60; round++) {
            size_t copy_size;
            AUTO_FREE uint8_t *copy = mutated_copy(&prng, payload, size, &copy_size);
            buffer_truncate(&file, 12);
            append_chunk(&file, span_of(copy, copy_size));
            struct profile profile CLEANUP(profile_deinit);
            profile_init(&profile);
            accepted += recording_read(buffer_span(&file), &profile, NULL);
            run_every_view(&profile, sink);
        }
    }
    fclose(sink);
    assert_in_range(accepted, 50, 1150);
}

static bool read_payload(struct span payload, struct profile *profile, struct error *error)
{
    struct buffer file AUTO_BUFFER = {0};
    append_recording_header(&file);
    append_chunk(&file, payload);
    profile_init(profile);
    return recording_read(buffer_span(&file), profile, error);
}

static void assert_refused(struct span payload, const char *words)
{
    struct profile profile CLEANUP(profile_deinit);
    struct error error;
    assert_false(read_payload(payload, &profile, &error));
    assert_non_null(strstr(error.message, words));
}

static void bad_indices_and_bombs_are_refused(void **state)
{
    (void)state;
    assert_refused(BYTES(TABLE_STACKS, 1, 1, 1, 1, 0), "column 1 of its stacks"); // its own parent
    assert_refused(BYTES(TABLE_STACKS, 1, 1, 1, 1, 2), "column 1 of its stacks");
    assert_refused(BYTES(TABLE_SAMPLES, 1, 1, 3, 1, 1), "column 3 of its samples");
    assert_refused(BYTES(TABLE_THREADS, 1, 1, 0, 1, 2), "misnumbered");
    assert_refused(BYTES(TABLE_SAMPLES, 0xff, 0xff, 0xff, 0x7f, 0), "more rows than");
    AUTO_FREE uint8_t *zeros = xcalloc(1, 10000000);
    assert_refused(span_of(zeros, 10000000), "expands more than");
}

static void later_tables_columns_and_kinds_are_passed_over(void **state)
{
    (void)state;
    struct profile profile CLEANUP(profile_deinit);
    assert_true(read_payload(BYTES(99, 1, 1, 1, 2, 'x', 0,                    // a table
                                   TABLE_MARKERS, 2, 3, 40, 1, 7,             // a column
                                   3, 2, 8, 9, 5, 2, 77, MARKER_THREAD_POOL), // values, kinds
                             &profile, NULL));
    assert_int_equal(arrlenu(profile.markers), 1);
    assert_int_equal(profile.markers[0].value, 9);
    assert_string_equal(profile.markers[0].label, "");
}

static void the_most_repetitive_profile_is_read_and_an_idle_flush_is_free(void **state)
{
    (void)state;
    struct profile profile CLEANUP(profile_deinit), read CLEANUP(profile_deinit);
    profile_init(&profile);
    profile_init(&read);
    for (int i = 0; i < 200000; i++)
        arrput(profile.samples, ((struct profile_sample){0}));
    struct recording_writer *writer = recording_writer_open(PATH, true, NULL);
    assert_null(recording_writer_open(PATH, false, NULL));
    assert_true(recording_writer_flush(writer, &profile, NULL));
    struct buffer first AUTO_BUFFER = {0}, file AUTO_BUFFER = {0};
    assert_true(file_read(PATH, &first, NULL));
    assert_true(recording_writer_flush(writer, &profile, NULL));
    take_file(writer, &file);
    assert_int_equal(file.size, first.size);
    assert_true(recording_read(buffer_span(&file), &read, NULL));
    assert_int_equal(arrlenu(read.samples), 200000);
}

static void a_table_has_under_two_billion_rows(void **state)
{
    (void)state;
    AUTO_BUFFER struct buffer payload = {0};
    AUTO_BUFFER struct buffer start = {0};
    buffer_u8(&payload, TABLE_SAMPLES);
    buffer_varint(&payload, 1U << 31);
    buffer_u8(&payload, 0);
    append_recording_header(&start);
    size_t chunk = start.size;
    append_chunk(&start, buffer_span(&payload));
    // Only this much padding entitles a chunk to so many rows. Nothing touches it.
    uint32_t size = (1 << 28) + 1;
    memcpy(start.data + chunk, (uint32_t[]){size, ~size}, 8);
    AUTO_FREE void *file = xcalloc(chunk + 8 + size, 1);
    memcpy(file, start.data, start.size);

    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    struct error error;
    assert_false(recording_read(span_of(file, chunk + 8 + size), &profile, &error));
    assert_non_null(strstr(error.message, "too many samples"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        capped_unit_test(a_table_has_under_two_billion_rows),
        cmocka_unit_test(what_is_written_is_read),
        cmocka_unit_test(a_cut_or_a_flipped_bit_loses_only_the_chunks_from_there_on),
        cmocka_unit_test(damaged_payloads_never_harm_a_view),
        cmocka_unit_test(bad_indices_and_bombs_are_refused),
        cmocka_unit_test(later_tables_columns_and_kinds_are_passed_over),
        cmocka_unit_test(the_most_repetitive_profile_is_read_and_an_idle_flush_is_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
