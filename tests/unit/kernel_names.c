#include "symbols/kernel_names.h"
#include "support/unit.h"
#include <inttypes.h>
#include <unistd.h>

// Every hundredth function that has an address to itself. A kernel that hides its addresses lists
// them all as 0, and must then name nothing.
static void assert_agrees_with_the_kernel(void)
{
    struct kernel_names names CLEANUP(kernel_names_deinit) = {0};
    assert_null(kernel_names_find(&names, 0));
    FILE *listing = fopen("/proc/kallsyms", "r");
    assert_non_null(listing);
    struct line {
        uint64_t address;
        char type, name[512];
    } before = {0}, line = {0}, after;
    size_t checked = 0;
    for (size_t number = 0; checked < 200 && fscanf(listing, "%" SCNx64 " %c %511s%*[^\n]",
                                                    &after.address, &after.type, after.name) == 3;
         number++, before = line, line = after) {
        if (number % 100 || line.type != 'T' || before.address >= line.address ||
            line.address >= after.address)
            continue;
        assert_string_equal(kernel_names_find(&names, line.address), line.name);
        assert_string_equal(kernel_names_find(&names, min_u64(after.address - 1, line.address + 9)),
                            line.name);
        checked++;
    }
    fclose(listing);
    assert_int_equal(checked > 0, names.entries.size > 0);
}

static void names_are_right_with_no_cache_a_whole_one_and_a_cut_one(void **state)
{
    (void)state;
    char folder[] = "/tmp/kernel-names-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("XDG_CACHE_HOME", folder, 1);
    AUTO_FREE char *own = xasprintf("%s/clrlens", folder);
    AUTO_FREE char *cache = xasprintf("%s/kernel-names", own);
    assert_agrees_with_the_kernel();
    assert_agrees_with_the_kernel();
    if (file_exists(cache))
        assert_int_equal(truncate(cache, 4096), 0);
    assert_agrees_with_the_kernel();
    file_delete(cache);
    rmdir(own);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_right_with_no_cache_a_whole_one_and_a_cut_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
