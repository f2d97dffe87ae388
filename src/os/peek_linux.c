#include "os/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

static ssize_t read_memory_file(uint32_t thread, uint64_t address, size_t size, void *out)
{
    // The number goes in by hand, as this may run in a signal handler. Extra slashes are harmless.
    char path[] = "/proc////////////mem";
    for (char *digit = path + sizeof path - sizeof "/mem"; thread; thread /= 10)
        *--digit = (char)('0' + thread % 10);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    ssize_t copied = pread(file, out, size, (off_t)address);
    close(file);
    return copied;
}

size_t peek_memory(uint32_t thread, uint64_t address, size_t size, void *out)
{
    struct iovec to = {out, size}, from = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_readv((pid_t)thread, &to, 1, &from, 1, 0);
    // Emulators and some kernels lack that call.
    if (copied < 0 && errno == ENOSYS)
        copied = read_memory_file(thread, address, size, out);
    return copied < 0 ? 0 : (size_t)copied;
}
