#include "os/peek.h"

#include <sys/uio.h>

size_t peek_memory(uint32_t thread, uint64_t address, size_t size, void *out)
{
    struct iovec to = {out, size}, from = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_readv((pid_t)thread, &to, 1, &from, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}
