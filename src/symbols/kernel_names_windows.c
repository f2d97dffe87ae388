// No sample on Windows has frames of the kernel.
#include "symbols/kernel_names.h"

void kernel_names_deinit(struct kernel_names *names)
{
    (void)names;
}

const char *kernel_names_find(struct kernel_names *names, uint64_t address)
{
    (void)names, (void)address;
    return NULL;
}
