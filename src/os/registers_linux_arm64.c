#include "os/registers.h"

#include <asm/perf_regs.h>
#include <ucontext.h>

struct registers registers_of_signal(const void *context)
{
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
    return (struct registers){saved->pc, saved->sp, saved->regs[29], saved->regs[30]};
}

uint64_t registers_perf_mask(void)
{
    return UINT64_C(1) << PERF_REG_ARM64_X29 | UINT64_C(1) << PERF_REG_ARM64_LR |
           UINT64_C(1) << PERF_REG_ARM64_SP | UINT64_C(1) << PERF_REG_ARM64_PC;
}

struct registers registers_of_perf(const uint64_t *values)
{
    return (struct registers){.fp = values[0], .link = values[1], .sp = values[2], .pc = values[3]};
}

const char *platform_name(void)
{
    return "linux-arm64";
}
