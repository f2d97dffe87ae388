// The unwinder for native libraries of Windows, which needs nothing of Windows.
// NOLINTBEGIN(bugprone-suspicious-include): they take the place of this system's files
#include "formats/machine_x64.c"
#include "symbols/native_image_windows_x64.c"
// NOLINTEND(bugprone-suspicious-include)
#include "support/exercise_native.h"
#include "support/property.h"
#include "support/unit.h"

// The one section lies at the same place in the file and in memory.
enum {
    CODE = 0x160,
    FRAGMENT = CODE + 16,
    LOOPED = CODE + 32,
    FUNCTIONS = 0x190,
    FIRST_DATA = 0x1c0,
    CHAINED_DATA = 0x1c8,
    LOOPED_DATA = 0x1d8,
    EXPORTS = 0x1f0,
    NAMES = EXPORTS + 40,
    END = 0x230
};

#define PUT(at, ...) \
    memcpy(file + (at), (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

// `run` pushes rbp and takes 32 bytes. One fragment is chained to it, and another to itself.
static void build_library(uint8_t file[END])
{
    memset(file, 0, END);
    PUT(0, 0x5a4d);
    PUT(0x3c, 0x40, 0x4550, 1 << 16 | PE_MACHINE_X64, 0, 0, 0, 144, 0x20b);
    PUT(0x58 + 108, 4, EXPORTS, 40, 0, 0, 0, 0, FUNCTIONS, 36);
    PUT(0x58 + 144 + 8, END - CODE, CODE, END - CODE, CODE, 0, 0, 0, PE_SECTION_EXECUTABLE);
    PUT(CODE, 0xec834855, 0x90909020, 0x20c48348, 0xc35d, 0xf1eb9090);
    PUT(FUNCTIONS, CODE, FRAGMENT, FIRST_DATA, FRAGMENT, LOOPED, CHAINED_DATA, LOOPED, FUNCTIONS,
        LOOPED_DATA);
    PUT(FIRST_DATA, 0x020501, 0x50013205);
    PUT(CHAINED_DATA, 0x21, CODE, FRAGMENT, FIRST_DATA);
    PUT(LOOPED_DATA, 0x21, LOOPED, FUNCTIONS, LOOPED_DATA);
    PUT(EXPORTS + 24, 1, NAMES, NAMES + 4, NAMES + 8, CODE, NAMES + 12, 0,
        'r' | 'u' << 8 | 'n' << 16);
}

static void fragments_take_the_frame_and_name_of_their_function(void **state)
{
    (void)state;
    uint8_t file[END];
    build_library(file);
    struct native_image *image = native_image_open(span_of(file, sizeof file));
    assert_non_null(image);
    static const int32_t frame_sizes[][2] = {{CODE, 8},       {CODE + 1, 16}, {CODE + 5, 48},
                                             {CODE + 12, 16}, {FRAGMENT, 48}, {FRAGMENT + 2, 48}};
    for (size_t i = 0; i < COUNT_OF(frame_sizes); i++) {
        AUTO_BUFFER struct buffer name = {0};
        uint64_t address = (uint64_t)frame_sizes[i][0];
        assert_int_equal(native_image_unwind_rule(image, address, true).frame_size,
                         frame_sizes[i][1]);
        assert_true(native_image_name(image, address, &name));
        assert_string_equal(name.data, "run");
    }
    assert_int_equal(native_image_unwind_rule(image, LOOPED, true).base, UNWIND_UNKNOWN);
    native_image_close(image);
}

static void damaged_libraries_are_read_safely(void **state)
{
    (void)state;
    uint8_t file[END];
    build_library(file);
    struct prng prng = prng_seeded(32);
    int described = 0;
    for (int round = 0; round < 2000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, file, sizeof file, &size);
        described += exercise_native(span_of(copy, size), CODE) > 0;
    }
    assert_in_range(described, 500, 1900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fragments_take_the_frame_and_name_of_their_function),
        cmocka_unit_test(damaged_libraries_are_read_safely)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
