#include "profile/nettrace.h"
#include "profile/nettrace/event_names.h"
#include "support/caps.h"
#include "support/every_view.h"
#include "support/property.h"

static const char *const names[][4] = {
    {"Shop.Cart", "Total",
     "instance int64  (class System.Collections.Generic.List`1<class Shop.Item>,int32&)",
     "Shop.Cart.Total(List<Item>, ref int)"},
    {"Shop.Map`2+Node[System.Int32,Shop.Pair`1[System.Guid]]", "Set", "void  (!0,!1[])",
     "Shop.Map<int, Pair<Guid>>.Node.Set(int, Pair<Guid>[])"},
    {"Shop.Map`2[System.Int32,System.__Canon]", "Set", "void  (!0,!1)",
     "Shop.Map<T1, T2>.Set(T1, T2)"},
    {"Shop.Cart", "Sort", "generic void  (value class System.Span`1<!!0>,unsigned int8*,int)",
     "Shop.Cart.Sort(Span<T>, byte*, nint)"},
    {"Shop.Cart", "Keys", "void  (class KeyCollection<wchar,class System.String>)",
     "Shop.Cart.Keys(KeyCollection<char, string>)"},
    {"Shop.Cart+<>c__DisplayClass3_0", "<Total>b__1", "instance bool  (float64)",
     "Shop.Cart.Total.lambda#2(double)"},
    {"Shop.Cart", "<Total>g__Sum|3_0", "int32  ()", "Shop.Cart.Total.Sum()"},
    {"Shop.Cart+<Load>d__3", "MoveNext", "instance void  ()", "Shop.Cart.Load(...)"},
    {"Program", "<Main>$", "void  (class System.String[])", "Program.Main(string[])"},
    {"Shop.Cart+<Load>d__3`1[System.Int32]", "MoveNext", "instance void  ()",
     "Shop.Cart.Load<int>(...)"},
    {"Shop.Shelf`1+<>c__1`1[System.Int32,System.Double]", "<Map>b__1_0", "instance void  ()",
     "Shop.Shelf<int>.Map<double>.lambda#1()"},
    {"Program", "<<Main>$>g__Sum|0_0", "int32  ()", "Program.Main.Sum()"},
    {"Shop.<Cart>F24410BF8__Hidden", "Run", "instance void  ()", "Shop.Hidden.Run()"},
    {"Shop.Cart", "Fill", "void  (int32[0...,0...][],value class System.Nullable`1<bool>[]*[])",
     "Shop.Cart.Fill(int[][,], bool?[]*[])"},
    {"", "lambda_method1", "", "lambda_method1()"},
};

static void names_read_as_csharp(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer name AUTO_BUFFER = {0};
        event_method_name(names[i][0], names[i][1], names[i][2], NAME_SHORT, &name);
        assert_string_equal(name.data, names[i][3]);
        for (int round = 0; round < 2000; round++) {
            AUTO_FREE char *type = xstrdup(names[i][0]), *signature = xstrdup(names[i][2]);
            static const char marks[] = "<>[](),+`!&. ";
            type[prng_below(&prng, strlen(type))] =
                *type ? marks[prng_below(&prng, sizeof marks)] : 0;
            mutate_bytes(&prng, (uint8_t *)signature, strlen(signature));
            buffer_truncate(&name, 0);
            event_method_name(type, names[i][1], signature, NAME_SHORT, &name);
            assert_true(name.size > 0 && name.data[name.size - 1] == ')');
        }
    }
}

static void repeat(struct buffer *out, const char *text, int count)
{
    while (count--)
        buffer_string(out, text);
}

static void long_and_deep_names_are_cut(void **state)
{
    (void)state;
    struct buffer type AUTO_BUFFER = {0}, signature AUTO_BUFFER = {0}, name AUTO_BUFFER = {0};
    repeat(&type, "Box`1[", 100000);
    event_type_name(type.data, NAME_SHORT, &name);
    assert_int_equal(strlen(name.data), 16 * strlen("Box<>") + strlen("..."));

    buffer_truncate(&type, 0);
    buffer_string(&type, "Box`1[");
    repeat(&type, "Long", 100000);
    buffer_string(&signature, "void  (");
    repeat(&signature, "!0,!7,", 1000000);
    buffer_truncate(&name, 0);
    event_method_name(type.data, "Take", signature.data, NAME_SHORT, &name);
    assert_int_equal(name.size, 16384);
}

static void put_utf16(struct buffer *out, const char *text)
{
    do
        buffer_u16(out, (uint8_t)*text);
    while (*text++);
}

static void open_object(struct buffer *file, const char *name)
{
    buffer_append(file, "\5\5\1\4\0\0\0\4\0\0\0", 11);
    buffer_u32(file, (uint32_t)strlen(name));
    buffer_printf(file, "%s\6", name);
}

static void put_block(struct buffer *file, const char *name, struct buffer *contents)
{
    open_object(file, name);
    buffer_u32(file, (uint32_t)contents->size);
    buffer_align(file, 4);
    buffer_append(file, contents->data, contents->size);
    buffer_u8(file, 6);
    buffer_deinit(contents);
}

// With a plain header, which the runtime never writes.
static void put_event(struct buffer *block, uint32_t type, uint32_t sequence, uint64_t ticks,
                      uint32_t stack, struct buffer *payload)
{
    if (!block->size)
        buffer_append(block, (uint8_t[20]){20}, 20);
    uint32_t header[20] = {0, type, sequence, 7, 0, 7, 0, 0, stack, (uint32_t)ticks};
    header[19] = (uint32_t)payload->size;
    buffer_append(block, header, sizeof header);
    buffer_append(block, payload->data, payload->size);
    buffer_align(block, 4);
    buffer_deinit(payload);
}

static void put_method(struct buffer *payload, uint64_t start, uint32_t size, const char *name)
{
    buffer_append(payload, (uint64_t[]){1, 2, start}, 24);
    buffer_append(payload, (uint32_t[]){size, 0, 9}, 12);
    put_utf16(payload, "dynamicClass");
    put_utf16(payload, name);
    put_utf16(payload, "void  ()");
}

enum {
    SAMPLE = 1,
    METHOD,
    MAP
};

// A 32-bit trace at a million ticks a second.
static void start_trace(struct buffer *file)
{
    struct buffer block = {0}, payload = {0};
    buffer_append(file, "Nettrace\x14\0\0\0!FastSerialization.1", 32);
    open_object(file, "Trace");
    buffer_append(file, (uint16_t[]){2024, 2, 4, 29, 12, 0, 1, 500}, 16);
    buffer_append(file, (uint64_t[]){0, 1000000}, 16);
    buffer_append(file, (uint32_t[]){4, 42, 2, 1000000}, 16);
    buffer_u8(file, 6);
    static const uint8_t ids[] = {[METHOD] = 143, [MAP] = 190};
    for (uint32_t type = SAMPLE; type <= MAP; type++) {
        buffer_u32(&payload, type);
        put_utf16(&payload, type == SAMPLE ? "Microsoft-DotNETCore-SampleProfiler"
                                           : "Microsoft-Windows-DotNETRuntime");
        buffer_append(&payload, (uint8_t[26]){ids[type]}, 26);
        put_event(&block, 0, 0, 0, 0, &payload);
    }
    put_block(file, "MetadataBlock", &block);
}

// Two dynamic methods lie at one address in turn.
static void build_trace(struct buffer *file)
{
    struct buffer block = {0}, payload = {0};
    start_trace(file);
    buffer_append(&block, (uint32_t[]){1, 3, 4, 0x1010, 4, 0x1010, 4, 0x9000}, 32);
    put_block(file, "StackBlock", &block);
    for (uint32_t i = 0; i < 3; i++) {
        put_method(&payload, i < 2 ? 0x1000 : 0x5000, 0x100, i ? "Later" : "Earlier");
        put_event(&block, METHOD, i * 10 + 1, i * 2000, 0, &payload);
        buffer_u32(&payload, 2);
        put_event(&block, SAMPLE, i * 10 + 2, i * 2000 + 500, i + 1, &payload);
    }
    put_block(file, "EventBlock", &block);
    buffer_u8(file, 1);
}

static void addresses_are_named_by_time_and_gaps_are_counted(void **state)
{
    (void)state;
    struct buffer file AUTO_BUFFER = {0}, found AUTO_BUFFER = {0};
    build_trace(&file);
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    assert_true(nettrace_read(buffer_span(&file), false, &profile, NULL));
    array_each (sample, profile.samples)
        if (sample->event == EVENT_CPU)
            buffer_printf(
                &found, "%s %u;",
                profile.functions[profile.frames[profile.stacks[sample->stack].frame].function]
                    .name,
                (unsigned)sample->weight);
    assert_string_equal(buffer_text(&found),
                        "Earlier() 2000000;Later() 2000000;[unknown] 1000000;");
    assert_true(profile.info.complete);
    assert_int_equal(profile.info.dropped_events, 16);
    assert_int_equal(profile.info.start_unix_ns, UINT64_C(1709208001500000000));
}

static void every_address_of_a_huge_method_finds_its_il_quickly(void **state)
{
    (void)state;
    const uint32_t entries = UINT16_MAX, step = 4, size = entries * step, start = 0x1000;
    struct buffer file AUTO_BUFFER = {0}, block = {0}, payload = {0};
    start_trace(&file);
    buffer_append(&block, (uint32_t[]){1, size}, 8);
    for (uint32_t offset = 0; offset < size; offset++)
        buffer_append(&block, (uint32_t[]){4, start + offset}, 8);
    put_block(&file, "StackBlock", &block);
    put_method(&payload, start, size, "Huge");
    put_event(&block, METHOD, 1, 0, 0, &payload);
    // The map runs backwards: the last code is the first IL.
    buffer_append(&payload, (uint8_t[19]){1, [17] = 0xff, 0xff}, 19);
    for (uint32_t i = 0; i < 2 * entries; i++)
        buffer_u32(&payload, i < entries ? i : (2 * entries - 1 - i) * step);
    put_event(&block, MAP, 2, 0, 0, &payload);
    for (uint32_t offset = 0; offset < size; offset++) {
        buffer_u32(&payload, 2);
        put_event(&block, SAMPLE, 3 + offset, offset, 1 + offset, &payload);
    }
    put_block(&file, "EventBlock", &block);

    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    assert_true(nettrace_read(buffer_span(&file), false, &profile, NULL));
    assert_int_equal(arrlenu(profile.samples), 2 * size);
    array_each (sample, profile.samples)
        assert_int_equal(profile.frames[profile.stacks[sample->stack].frame].il_offset,
                         entries - 1 - sample->time / 1000 / step);
}

static void damaged_traces_never_harm_a_view(void **state)
{
    (void)state;
    struct buffer file AUTO_BUFFER = {0};
    build_trace(&file);
    struct prng prng = prng_seeded(2);
    FILE *sink = tmpfile();
    size_t with_samples = 0;
    for (int round = 0; round < 1000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, file.data, file.size, &size);
        struct profile profile CLEANUP(profile_deinit);
        profile_init(&profile);
        if (nettrace_read(span_of(copy, size), false, &profile, NULL))
            run_every_view(&profile, sink);
        with_samples += arrlenu(profile.samples) > 0;
    }
    fclose(sink);
    assert_in_range(with_samples, 100, 950);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_csharp),
        cmocka_unit_test(addresses_are_named_by_time_and_gaps_are_counted),
        capped_unit_test(long_and_deep_names_are_cut),
        capped_unit_test(every_address_of_a_huge_method_finds_its_il_quickly),
        cmocka_unit_test(damaged_traces_never_harm_a_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
