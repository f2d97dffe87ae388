#include "os/file.h"

#include "base/text.h"
#include "os/shared_memory.h"
#include "os/system_windows.h"

// Windows lets nobody overwrite a mapped file, which would fail a build that runs under clrlens.
// So files are read, unless they are larger than any assembly that is likely to be rebuilt.
#define LARGEST_READ_FILE (32 << 20)

static bool read_whole(struct mapped_file *file, HANDLE handle, DWORD size)
{
    void *data = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    DWORD count;
    file->bytes = span_of(data, size);
    return data && ReadFile(handle, data, size, &count, &(OVERLAPPED){0});
}

static bool map_whole(struct mapped_file *file, HANDLE handle, size_t size)
{
    HANDLE section AUTO_CLOSE = CreateFileMappingW(handle, NULL, PAGE_READONLY, 0, 0, NULL);
    file->bytes = span_of(section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL, size);
    return file->bytes.data;
}

bool mapped_file_init_open(struct mapped_file *file, os_file open_file, struct error *error)
{
    *file = (struct mapped_file){0};
    HANDLE handle = HANDLE_OF(open_file);
    BY_HANDLE_FILE_INFORMATION facts;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &facts)) {
        struct shared_memory memory;
        if (!shared_memory_init(&memory, open_file))
            return error_set(error, "not a regular file");
        if (memory.size)
            file->bytes = span_of(memory.data, memory.size);
        else
            shared_memory_deinit(&memory);
        return true;
    }
    if (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        return error_set(error, "it is a folder");
    size_t size = (size_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    if (size == 0 || (size <= LARGEST_READ_FILE ? read_whole(file, handle, (DWORD)size)
                                                : map_whole(file, handle, size)))
        return true;
    error_set_system(error, "%s", "");
    mapped_file_deinit(file);
    return false;
}

bool mapped_file_init(struct mapped_file *file, const char *path, struct error *error)
{
    *file = (struct mapped_file){0};
    HANDLE handle AUTO_CLOSE = open_existing(path, GENERIC_READ);
    if (handle == INVALID_HANDLE_VALUE)
        return error_set_system(error, "cannot read %s", path);
    return mapped_file_init_open(file, (os_file)handle, error) ||
           error_prefix(error, "cannot read %s", path);
}

void mapped_file_deinit(struct mapped_file *file)
{
    void *data = (void *)file->bytes.data;
    MEMORY_BASIC_INFORMATION region;
    if (data && VirtualQuery(data, &region, sizeof region)) {
        if (region.Type == MEM_PRIVATE)
            VirtualFree(region.AllocationBase, 0, MEM_RELEASE);
        else
            UnmapViewOfFile(region.AllocationBase);
    }
    *file = (struct mapped_file){0};
}

bool file_read(const char *path, struct buffer *contents, struct error *error)
{
    struct mapped_file file CLEANUP(mapped_file_deinit);
    if (!mapped_file_init(&file, path, error))
        return false;
    buffer_append(contents, file.bytes.data, file.bytes.size);
    return true;
}

static DWORD attributes_of(const char *path)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    return GetFileAttributesW(wide);
}

bool file_exists(const char *path)
{
    return !(attributes_of(path) & FILE_ATTRIBUTE_DIRECTORY); // failure sets every bit
}

bool file_is_writable(const char *path, struct error *error)
{
    HANDLE handle AUTO_CLOSE = open_existing(path, FILE_WRITE_DATA);
    return handle != INVALID_HANDLE_VALUE || error_set_system(error, "cannot write %s", path);
}

bool folder_exists(const char *path)
{
    DWORD attributes = attributes_of(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

bool folder_create(const char *path, struct error *error)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    if (folder_exists(path) || CreateDirectoryW(wide, NULL))
        return true;
    if (GetLastError() == ERROR_PATH_NOT_FOUND) {
        AUTO_FREE char *parent = path_folder(path);
        if (strlen(parent) < strlen(path) && !folder_create(parent, error))
            return false;
        if (CreateDirectoryW(wide, NULL))
            return true;
    }
    return (GetLastError() == ERROR_ALREADY_EXISTS && folder_exists(path)) ||
           error_set_system(error, "cannot create the folder %s", path);
}

static FILE *open_temporary(struct output_file *file)
{
    int folder = (int)(path_file_name(file->path) - file->path);
    for (unsigned attempt = 0;; attempt++) {
        char *path = xasprintf("%.*s.clrlens-%lu-%u.tmp", folder, file->path, GetCurrentProcessId(),
                               attempt);
        AUTO_FREE wchar_t *wide = wide_path(path);
        FILE *stream =
            stream_of(CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, NULL, CREATE_NEW, 0, NULL));
        if (stream) {
            file->temporary_path = path;
            return stream;
        }
        free(path);
        if (GetLastError() != ERROR_FILE_EXISTS)
            return NULL;
    }
}

// Renaming onto the resolved path keeps a symbolic link a link.
static char *resolve_link(const char *path, HANDLE file)
{
    DWORD count = attributes_of(path) & FILE_ATTRIBUTE_REPARSE_POINT
                      ? GetFinalPathNameByHandleW(file, NULL, 0, 0)
                      : 0;
    AUTO_FREE wchar_t *target = xcalloc(count + 1, sizeof *target);
    return count && GetFinalPathNameByHandleW(file, target, count + 1, 0) ? narrow_of(target)
                                                                          : xstrdup(path);
}

bool output_file_open(struct output_file *file, const char *path, struct error *error)
{
    if (folder_exists(path))
        return error_set(error, "cannot write %s: it is a folder", path);
    HANDLE earlier = open_existing(path, GENERIC_WRITE);
    bool exists = earlier != INVALID_HANDLE_VALUE;
    if (!exists && GetLastError() != ERROR_FILE_NOT_FOUND)
        return error_set_system(error, "cannot write %s", path);
    if (exists && GetFileType(earlier) != FILE_TYPE_DISK) {
        file->path = xstrdup(path);
        file->stream = stream_of(earlier);
    } else {
        file->path = exists ? resolve_link(path, earlier) : xstrdup(path);
        close_handle(&earlier);
        file->stream = open_temporary(file);
    }
    if (file->stream)
        return true;
    error_set_system(error, "cannot write %s", path);
    output_file_deinit(file);
    return false;
}

bool file_rename(const char *from, const char *to, struct error *error)
{
    AUTO_FREE wchar_t *wide_from = wide_path(from);
    AUTO_FREE wchar_t *wide_to = wide_path(to);
    return MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING) ||
           error_set_system(error, "cannot write %s", to);
}

void file_delete(const char *path)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    DeleteFileW(wide);
}
