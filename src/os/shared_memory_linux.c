#include "os/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

os_file memory_file_create(size_t size)
{
    // Going past this limit raises a signal that would end the process.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return OS_NO_FILE;
    int file = (int)syscall(SYS_memfd_create, "clrlens", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && ftruncate(file, (off_t)size) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        return file;
    os_file_close(file);
    return OS_NO_FILE;
}

// Linux finds memory for a page when it is first touched.
os_file memory_file_reserve(size_t size)
{
    return memory_file_create(size);
}

bool shared_memory_commit(void *start, size_t size)
{
    (void)start, (void)size;
    return true;
}

os_file memory_file_of(struct span contents)
{
    os_file file = memory_file_create(contents.size);
    if (file != OS_NO_FILE &&
        pwrite((int)file, contents.data, contents.size, 0) == (ssize_t)contents.size)
        return file;
    os_file_close(file);
    return OS_NO_FILE;
}

bool shared_memory_init(struct shared_memory *memory, os_file file)
{
    *memory = (struct shared_memory){0};
    struct stat status;
    if (fstat((int)file, &status) != 0)
        return false;
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
    if (data == MAP_FAILED)
        return false;
    *memory = (struct shared_memory){data, size};
    return true;
}

void shared_memory_deinit(struct shared_memory *memory)
{
    if (memory->data)
        munmap(memory->data, memory->size);
    *memory = (struct shared_memory){0};
}
