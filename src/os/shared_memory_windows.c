// A memory file is a section of the paging file. Its size is rounded up to whole pages.
#include "os/shared_memory.h"

#include "os/peek.h"
#include "os/system_windows.h"

struct section_facts {
    void *base;
    ULONG attributes;
    LARGE_INTEGER size;
};

NTSYSAPI LONG NTAPI NtQuerySection(HANDLE section, int kind, void *facts, SIZE_T size,
                                   SIZE_T *written);

static os_file create(size_t size, DWORD kind)
{
    return os_file_of(CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | kind,
                                         (DWORD)(size >> 32), (DWORD)size, NULL));
}

os_file memory_file_create(size_t size)
{
    return create(size, SEC_COMMIT);
}

os_file memory_file_reserve(size_t size)
{
    return create(size, SEC_RESERVE);
}

os_file memory_file_of(struct span contents)
{
    os_file file = memory_file_create(contents.size);
    struct shared_memory memory CLEANUP(shared_memory_deinit) = {0};
    if (file != OS_NO_FILE && shared_memory_init(&memory, file) &&
        peek_memory(0, (uintptr_t)contents.data, contents.size, memory.data) == contents.size)
        return file;
    os_file_close(file);
    return OS_NO_FILE;
}

bool shared_memory_init(struct shared_memory *memory, os_file file)
{
    *memory = (struct shared_memory){0};
    struct section_facts facts;
    if (NtQuerySection(HANDLE_OF(file), 0, &facts, sizeof facts, NULL) != 0)
        return false;
    void *data = MapViewOfFile(HANDLE_OF(file), FILE_MAP_WRITE, 0, 0, 0);
    if (data)
        *memory = (struct shared_memory){data, (size_t)facts.size.QuadPart};
    return data;
}

bool shared_memory_commit(void *start, size_t size)
{
    return VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE);
}

void shared_memory_deinit(struct shared_memory *memory)
{
    if (memory->data)
        UnmapViewOfFile(memory->data);
    *memory = (struct shared_memory){0};
}
