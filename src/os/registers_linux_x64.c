#include "os/registers.h"

#include <asm/perf_regs.h>
#include <ucontext.h>

struct registers registers_of_signal(const void *context)
{
    const greg_t *saved = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (struct registers){(uint64_t)saved[REG_RIP], (uint64_t)saved[REG_RSP],
                              (uint64_t)saved[REG_RBP]};
}

uint64_t registers_perf_mask(void)
{
    return 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
}

struct registers registers_of_perf(const uint64_t *values)
{
    return (struct registers){.fp = values[0], .sp = values[1], .pc = values[2]};
}

const char *platform_name(void)
{
    return "linux-x64";
}
