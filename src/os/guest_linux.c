#include "os/guest.h"

#include "base/utf.h"
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

uint32_t guest_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

static pthread_key_t thread_id_key;
static bool has_thread_id_key;

// Not thread-local storage, which glibc and musl give to a loaded library in different ways.
__attribute__((constructor)) static void create_thread_id_key(void)
{
    has_thread_id_key = pthread_key_create(&thread_id_key, NULL) == 0;
}

uint32_t guest_remembered_thread_id(void)
{
    uintptr_t id = has_thread_id_key ? (uintptr_t)pthread_getspecific(thread_id_key) : 0;
    if (id)
        return (uint32_t)id;
    id = guest_thread_id();
    if (has_thread_id_key)
        pthread_setspecific(thread_id_key, (void *)id);
    return (uint32_t)id;
}

static bool create_thread(pthread_t *thread, void *(*run)(void *), const sigset_t *blocked)
{
    sigset_t previous;
    pthread_sigmask(SIG_SETMASK, blocked, &previous);
    bool started = pthread_create(thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started)
        pthread_setname_np(*thread, "clrlens agent");
    return started;
}

bool guest_start_thread(void *(*run)(void *))
{
    sigset_t all;
    sigfillset(&all);
    pthread_t thread;
    return create_thread(&thread, run, &all) && pthread_detach(thread) == 0;
}

bool guest_run_on_new_thread(void *(*run)(void *))
{
    // The runtime turns faults into exceptions, and stops threads with SIGRTMIN.
    const int runtimes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGRTMIN};
    sigset_t others;
    sigfillset(&others);
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        sigdelset(&others, runtimes[i]);
    pthread_t thread;
    return create_thread(&thread, run, &others) && pthread_join(thread, NULL) == 0;
}

void guest_sleep(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

os_file guest_open_file(const uint16_t *path)
{
    size_t length = 0;
    while (path[length])
        length++;
    uint8_t narrow[PATH_MAX + UTF8_MAX_SIZE];
    size_t size = 0;
    struct cursor in = cursor_of(span_of(path, length * sizeof *path));
    while (cursor_remaining(&in) && size < PATH_MAX)
        size += utf8_encode(utf16_read(&in), narrow + size);
    if (size >= PATH_MAX)
        return OS_NO_FILE;
    narrow[size] = 0;
    return open((const char *)narrow, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool guest_has_spare_files(unsigned count)
{
    for (int file = getdtablesize(); count && file--;)
        count -= fcntl(file, F_GETFD) < 0;
    return !count;
}

os_file guest_open_program(void)
{
    return open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
}

static int read_changes(struct dl_phdr_info *library, size_t size, void *changes)
{
    (void)size;
    *(struct library_changes *)changes =
        (struct library_changes){library->dlpi_adds, library->dlpi_subs};
    return 1;
}

struct library_changes guest_library_changes(void)
{
    struct library_changes changes = {0};
    dl_iterate_phdr(read_changes, &changes);
    return changes;
}

struct library_visit {
    mapping_visitor *visit;
    void *context;
};

static int visit_library(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    const struct library_visit *visit = argument;
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            start = min_u64(start, segment->p_vaddr);
            end = max_u64(end, segment->p_vaddr + segment->p_memsz);
        }
    }
    if (start < end)
        visit->visit(visit->context, library->dlpi_name, library->dlpi_addr + start, end - start,
                     0);
    return 0;
}

void guest_each_library(mapping_visitor *visit, void *context)
{
    dl_iterate_phdr(visit_library, &(struct library_visit){visit, context});
}

static void each_mapping(bool is_named, mapping_visitor *visit, void *context)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    // START-END PERMISSIONS OFFSET DEVICE INODE PATH
    for (char line[PATH_MAX + 128]; fgets(line, sizeof line, maps);) {
        char *next;
        uint64_t start = strtoull(line, &next, 16);
        uint64_t end = strtoull(next + 1, &next, 16);
        char *path = strpbrk(next, "/[");
        if (!path && !is_named && strncmp(next, " r-x", 4) == 0)
            visit(context, "", start, end - start, 0);
        if (!path || !is_named || strlen(next) < 6 || next[3] != 'x' ||
            strncmp(path, "/memfd:", 7) == 0)
            continue;
        path[strcspn(path, "\n")] = 0;
        visit(context, path, start, end - start, strtoull(next + 6, NULL, 16));
    }
    fclose(maps);
}

void guest_each_mapping(mapping_visitor *visit, void *context)
{
    each_mapping(true, visit, context);
}

void guest_each_unnamed_code(mapping_visitor *visit, void *context)
{
    each_mapping(false, visit, context);
}

uint64_t guest_thread_count(void)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? status.st_nlink - 2 : 0;
}

void guest_each_thread(void (*visit)(uint32_t thread))
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    for (const struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            visit((uint32_t)strtoul(task->d_name, NULL, 10));
    closedir(tasks);
}
