// Rules read from instructions, against the call-frame information of this machine's C library.
#include "formats/code_flow.h"
#include "base/memory.h"
#include "os/file.h"
#include "support/property.h"
#include "support/unit.h"
#include "symbols/native_image.h"
#include <dlfcn.h>
#include <stdio.h>

struct tally {
    size_t places, comparable, wrong;
};

static void compare_at(struct tally *tally, struct unwind_rule found, struct unwind_rule described)
{
    if (described.base != UNWIND_FROM_SP && described.base != UNWIND_FROM_FP)
        return;
    tally->places++;
    if (found.base != described.base)
        return;
    tally->comparable++;
    tally->wrong += found.frame_size != described.frame_size ||
                    found.return_slot != described.return_slot ||
                    found.fp_slot != described.fp_slot;
}

static void rules_after_calls_agree_with_the_compiler(void **state)
{
    (void)state;
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "getppid"), &library));
    struct mapped_file file CLEANUP(mapped_file_deinit);
    assert_true(mapped_file_init(&file, library.dli_fname, NULL));
    struct native_image *image = native_image_open(file.bytes);
    struct native_segment text;
    assert_true(native_image_segment(image, 0, file.bytes.size, &text));

    struct tally tally = {0};
    bool is_in_step = false;
    for (uint32_t offset = 0; offset < text.code.size;) {
        uint64_t address = text.address + offset;
        struct instruction instruction = instruction_decode(text.code, offset);
        is_in_step = instruction.size &&
                     (is_in_step || native_image_function(image, address).start == address);
        offset += is_in_step ? instruction.size : 1;
        if (is_in_step && instruction.flow == FLOW_CALLS)
            compare_at(&tally, code_flow_rule(text.code, offset, true),
                       native_image_unwind_rule(image, address, false));
    }
    native_image_close(image);
    printf("%zu calls, %zu comparable, %zu wrong\n", tally.places, tally.comparable, tally.wrong);
    assert_true(tally.places > 5000);
    assert_true(tally.comparable > tally.places * 7 / 10);
    assert_true(tally.wrong < tally.comparable / 50); // after calls that never return
}

static void random_bytes_give_a_rule_or_none(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(11);
    for (int round = 0; round < 20000; round++) {
        size_t size = prng_below(&prng, 300);
        AUTO_FREE uint8_t *code = xcalloc(size, 1);
        prng_fill(&prng, code, size);
        struct unwind_rule rule =
            code_flow_rule(span_of(code, size), (uint32_t)prng_below(&prng, 310), round % 2);
        assert_in_range(rule.base, UNWIND_UNKNOWN, UNWIND_FROM_FP);
        assert_true(rule.frame_size >= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rules_after_calls_agree_with_the_compiler),
                                       cmocka_unit_test(random_bytes_give_a_rule_or_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
