// A memory file is a section of the paging file. Windows rounds its size up to whole pages, so a
// page before the contents holds the true size.
#include "os/shared_memory.h"

#include "os/peek.h"
#include "os/system_windows.h"

enum {
    HEADER_SIZE = 4096
};

struct section_facts {
    void *base;
    ULONG attributes;
    LARGE_INTEGER size;
};

NTSYSAPI LONG NTAPI NtQuerySection(HANDLE section, int kind, void *facts, SIZE_T size,
                                   SIZE_T *written);

static os_file create(size_t size, DWORD kind)
{
    size_t whole = HEADER_SIZE + size;
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | kind,
                                        (DWORD)(whole >> 32), (DWORD)whole, NULL);
    size_t *header = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, HEADER_SIZE) : NULL;
    bool is_ready = header && (kind == SEC_COMMIT || shared_memory_commit(header, HEADER_SIZE));
    if (is_ready)
        *header = size;
    else
        close_handle(&section);
    if (header)
        UnmapViewOfFile(header);
    return is_ready ? (os_file)section : OS_NO_FILE;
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
    if (NtQuerySection(HANDLE_OF(file), 0, &facts, sizeof facts, NULL) != 0 ||
        facts.size.QuadPart < HEADER_SIZE)
        return false;
    uint8_t *view = MapViewOfFile(HANDLE_OF(file), FILE_MAP_WRITE, 0, 0, 0);
    if (!view)
        return false;
    memory->data = view + HEADER_SIZE;
    if ((facts.attributes & SEC_RESERVE) && !shared_memory_commit(view, HEADER_SIZE)) {
        shared_memory_deinit(memory);
        return false;
    }
    memory->size = min_u64(*(const size_t *)view, (size_t)facts.size.QuadPart - HEADER_SIZE);
    return true;
}

bool shared_memory_commit(void *start, size_t size)
{
    return VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE);
}

void shared_memory_deinit(struct shared_memory *memory)
{
    if (memory->data)
        UnmapViewOfFile(memory->data - HEADER_SIZE);
    *memory = (struct shared_memory){0};
}
