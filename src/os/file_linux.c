#include "os/file.h"

#include "base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t page_size;

// A build may truncate an assembly that we have mapped. Parsers cope with zeros, not with SIGBUS.
static void replace_lost_page(int number, siginfo_t *fault, void *context)
{
    (void)context;
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ, flags, -1, 0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void guard_mappings(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

bool mapped_file_init_open(struct mapped_file *file, os_file open_file, struct error *error)
{
    static pthread_once_t guarded = PTHREAD_ONCE_INIT;
    pthread_once(&guarded, guard_mappings);
    *file = (struct mapped_file){0};
    struct stat status;
    if (fstat((int)open_file, &status) != 0)
        return error_set(error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, S_ISDIR(status.st_mode) ? "it is a folder" : "not a regular file");
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, (int)open_file, 0);
    if (data == MAP_FAILED)
        return error_set(error, "%s", strerror(errno));
    file->bytes = span_of(data, (size_t)status.st_size);
    return true;
}

bool mapped_file_init(struct mapped_file *file, const char *path, struct error *error)
{
    *file = (struct mapped_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set_errno(error, "cannot read %s", path);
    bool mapped = mapped_file_init_open(file, descriptor, error);
    close(descriptor);
    return mapped || error_prefix(error, "cannot read %s", path);
}

void mapped_file_deinit(struct mapped_file *file)
{
    if (file->bytes.data)
        munmap((void *)file->bytes.data, file->bytes.size);
    *file = (struct mapped_file){0};
}

void os_file_close(os_file file)
{
    if (file != OS_NO_FILE)
        close((int)file);
}

bool file_read(const char *path, struct buffer *contents, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set_errno(error, "cannot read %s", path);
    char block[32768];
    ssize_t size;
    while ((size = read(descriptor, block, sizeof block)) > 0 || (size < 0 && errno == EINTR))
        buffer_append(contents, block, size > 0 ? (size_t)size : 0);
    bool whole = size == 0 || error_set_errno(error, "cannot read %s", path);
    close(descriptor);
    return whole;
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool file_is_writable(const char *path, struct error *error)
{
    return access(path, W_OK) == 0 || error_set_errno(error, "cannot write %s", path);
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_create(const char *path, struct error *error)
{
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno == ENOENT) {
        AUTO_FREE char *parent = path_folder(path);
        if (strcmp(parent, path) != 0 && !folder_create(parent, error))
            return false;
        if (mkdir(path, 0777) == 0)
            return true;
    }
    return (errno == EEXIST && folder_exists(path)) ||
           error_set_errno(error, "cannot create the folder %s", path);
}

static void abandon_and_die(int number)
{
    output_files_abandon();
    raise(number);
    _exit(128 + number); // the first process of a container outlives its own signals
}

static void guard_temporaries(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    struct sigaction earlier,
        action = {.sa_handler = abandon_and_die, .sa_flags = (int)(SA_RESETHAND | SA_NODEFER)};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}

static FILE *open_temporary(struct output_file *file)
{
    static pthread_once_t guarded = PTHREAD_ONCE_INIT;
    pthread_once(&guarded, guard_temporaries);
    const char *slash = strrchr(file->path, '/'); // here a backslash is part of a name
    int folder = slash ? (int)(slash - file->path) + 1 : 0;
    for (unsigned attempt = 0;; attempt++) {
        char *path =
            xasprintf("%.*s.clrlens-%d-%u.tmp", folder, file->path, (int)getpid(), attempt);
        FILE *stream = fopen(path, "wbxe");
        if (stream) {
            file->temporary_path = path;
            return stream;
        }
        free(path);
        if (errno != EEXIST)
            return NULL;
    }
}

// The standard stream that writes to this file, as for /dev/stdout, or -1.
static int standard_stream_to(const struct stat *file)
{
    struct stat stream;
    for (int number = STDOUT_FILENO; number <= STDERR_FILENO; number++)
        if (fstat(number, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return number;
    return -1;
}

bool output_file_open(struct output_file *file, const char *path, struct error *error)
{
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    int standard = exists ? standard_stream_to(&earlier) : -1;
    bool direct = standard >= 0 || (exists && !S_ISREG(earlier.st_mode));
    // Renaming onto the resolved path keeps a symbolic link a link.
    file->path = exists && !direct ? realpath(path, NULL) : NULL;
    if (!file->path)
        file->path = xstrdup(path);
    if (standard >= 0) // replacing the file would lose the rest of what the stream holds
        file->stream = fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), "wb");
    else if (!exists || access(path, W_OK) == 0)
        file->stream = direct ? fopen(path, "wbe") : open_temporary(file);
    if (!file->stream) {
        error_format_errno(error, "cannot write %s", path);
        output_file_deinit(file);
        return false;
    }
    if (exists && !direct)
        fchmod(fileno(file->stream), earlier.st_mode & 0777);
    return true;
}

bool file_rename(const char *from, const char *to, struct error *error)
{
    return rename(from, to) == 0 || error_set_errno(error, "cannot write %s", to);
}

void file_delete(const char *path)
{
    unlink(path);
}
