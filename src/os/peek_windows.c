#include "os/peek.h"

#include "os/system_windows.h"

static size_t readable_size(uint64_t address, size_t size)
{
    size_t readable = 0;
    MEMORY_BASIC_INFORMATION region;
    while (readable < size &&
           VirtualQuery((const void *)(address + readable), &region, sizeof region) &&
           region.State == MEM_COMMIT && !(region.Protect & (PAGE_NOACCESS | PAGE_GUARD)))
        readable = (uintptr_t)region.BaseAddress + region.RegionSize - address;
    return min_u64(readable, size);
}

static bool read_all(uint64_t address, size_t size, void *out)
{
    return ReadProcessMemory(GetCurrentProcess(), (const void *)address, out, size, NULL);
}

// No sample on Windows needs more than the agent has copied, so `thread` is always one of ours.
size_t peek_memory(uint32_t thread, uint64_t address, size_t size, void *out)
{
    (void)thread;
    if (read_all(address, size, out))
        return size;
    // Windows fails a read as a whole.
    size = readable_size(address, size);
    return size && read_all(address, size, out) ? size : 0;
}
