// Prints the rule at each instruction of an arm64 ReadyToRun image, on any processor.
// NOLINTNEXTLINE(bugprone-suspicious-include): it takes the place of this processor's file
#include "formats/machine_arm64.c"

#include "formats/readytorun.h"
#include "os/file.h"
#include <stdio.h>

int main(int count, char **words)
{
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    struct pe_image pe;
    struct r2r_image image;
    if (count != 2 || !mapped_file_init(&file, words[1], NULL) ||
        !pe_init(&pe, file.bytes, PE_FLAT, NULL) || !r2r_init(&image, &pe, NULL))
        return 1;
    for (uint32_t function = 0; function < image.function_count; function++) {
        struct pe_range range = r2r_function_range(&image, function);
        uint32_t unwind_data = r2r_unwind_data(&image, function);
        struct span data = machine_unwind_data(pe_bytes_from(&pe, unwind_data));
        printf("function %u %s\n", range.rva, unwind_data & 3 ? "packed" : "full");
        for (uint32_t offset = 0; offset < range.size; offset += INSTRUCTION) {
            struct unwind_rule rule = machine_unwind_rule(data, pe_bytes(&pe, range), offset, true);
            const char *base = rule.base == UNWIND_FROM_SP ? "sp" : "x29";
            printf("%s %d %d %d %d\n", rule.base ? base : "unknown", rule.frame_size,
                   rule.return_slot, rule.fp_slot,
                   machine_follows_call(pe_bytes(&pe, range), offset + INSTRUCTION));
        }
    }
    r2r_deinit(&image);
    return 0;
}
