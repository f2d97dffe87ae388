#include "os/guest.h"

#include "base/cursor.h"
#include "os/peek.h"
#include "os/thread_windows.h"
#include <psapi.h>

enum {
    PATH_CAPACITY = 4096,
    MOST_LIBRARIES = 8192,
    HEADERS_SIZE = 4096,
    LIBRARY_LOADED = 1
};

struct library_news {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *base;
};

// Too large for the stack of whichever thread comes here.
struct library_search {
    HMODULE libraries[MOST_LIBRARIES];
    wchar_t wide_path[PATH_CAPACITY];
    char path[3 * PATH_CAPACITY];
    uint8_t headers[HEADERS_SIZE];
};

NTSYSAPI LONG NTAPI NtGetNextThread(HANDLE process, HANDLE previous, ACCESS_MASK rights,
                                    ULONG attributes, ULONG flags, HANDLE *next);

static _Atomic uint64_t library_loads = 1, library_unloads, thread_changes;

// Windows has checked these headers in loading them.
static const IMAGE_NT_HEADERS *native_headers(const void *base)
{
    const IMAGE_NT_HEADERS *headers =
        (const void *)((const uint8_t *)base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew);
    const IMAGE_DATA_DIRECTORY *parts = headers->OptionalHeader.DataDirectory;
    // The runtime reports assemblies itself. It says nothing of a composite image, which has
    // exports, or of the native half of a C++/CLI one, which imports more than mscoree.dll.
    bool is_plain_assembly = parts[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].Size &&
                             !parts[IMAGE_DIRECTORY_ENTRY_EXPORT].Size &&
                             parts[IMAGE_DIRECTORY_ENTRY_IAT].Size <= 2 * sizeof(void *);
    return headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR_MAGIC && !is_plain_assembly
               ? headers
               : NULL;
}

static void CALLBACK note_library(ULONG reason, const struct library_news *news, void *context)
{
    (void)context;
    if (reason != LIBRARY_LOADED)
        library_unloads++;
    else if (native_headers(news->base))
        library_loads++;
}

BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved);

BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved)
{
    (void)reserved;
    thread_changes++;
    if (reason != DLL_PROCESS_ATTACH)
        return TRUE;
    // Our threads and callbacks outlive the runtime's interest in us, so the code must stay.
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const wchar_t *)library, &library);
    LONG(NTAPI * subscribe)
    (ULONG, void *, void *, void **) = system_function(L"ntdll.dll", "LdrRegisterDllNotification");
    void *subscription;
    return subscribe && subscribe(0, (void *)note_library, NULL, &subscription) == 0;
}

uint32_t guest_remembered_thread_id(void)
{
    return guest_thread_id();
}

uint32_t guest_thread_id(void)
{
    return GetCurrentThreadId();
}

static DWORD WINAPI enter(void *run)
{
    HRESULT(WINAPI * set_name)
    (HANDLE, const wchar_t *) = system_function(L"kernelbase.dll", "SetThreadDescription");
    if (set_name)
        set_name(GetCurrentThread(), L"clrlens agent");
    ((void *(*)(void *))run)(NULL);
    return 0;
}

bool guest_start_thread(void *(*run)(void *))
{
    HANDLE thread AUTO_CLOSE = CreateThread(NULL, 0, enter, (void *)run, 0, NULL);
    return thread;
}

bool guest_run_on_new_thread(void *(*run)(void *))
{
    HANDLE thread AUTO_CLOSE = CreateThread(NULL, 0, enter, (void *)run, 0, NULL);
    return thread && WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0;
}

void guest_sleep(unsigned milliseconds)
{
    Sleep(milliseconds);
}

os_file guest_open_file(const uint16_t *path)
{
    return os_file_of(CreateFileW(path, GENERIC_READ, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL));
}

bool guest_has_spare_files(unsigned count)
{
    (void)count;
    return true;
}

os_file guest_open_program(void)
{
    AUTO_FREE wchar_t *path = calloc(PATH_CAPACITY, sizeof *path);
    return path && GetModuleFileNameW(NULL, path, PATH_CAPACITY) ? guest_open_file(path)
                                                                 : OS_NO_FILE;
}

struct library_changes guest_library_changes(void)
{
    return (struct library_changes){library_loads, library_unloads};
}

// The library may be unloaded at any moment, so this works on a copy of its headers.
static const IMAGE_NT_HEADERS *describe_library(struct library_search *search, HMODULE library)
{
    if (peek_memory(0, (uintptr_t)library, HEADERS_SIZE, search->headers) != HEADERS_SIZE ||
        (uint32_t)((const IMAGE_DOS_HEADER *)search->headers)->e_lfanew >
            HEADERS_SIZE - sizeof(IMAGE_NT_HEADERS))
        return NULL;
    const IMAGE_NT_HEADERS *headers = native_headers(search->headers);
    return headers && GetModuleFileNameW(library, search->wide_path, PATH_CAPACITY) &&
                   WideCharToMultiByte(CP_UTF8, 0, search->wide_path, -1, search->path,
                                       sizeof search->path, NULL, NULL)
               ? headers
               : NULL;
}

static void visit_code(const struct library_search *search, const IMAGE_NT_HEADERS *headers,
                       uintptr_t base, mapping_visitor *visit, void *context)
{
    struct cursor in = cursor_at(span_of(search->headers, HEADERS_SIZE),
                                 (const uint8_t *)IMAGE_FIRST_SECTION(headers) - search->headers);
    for (unsigned count = headers->FileHeader.NumberOfSections; count--;) {
        IMAGE_SECTION_HEADER section;
        cursor_copy(&in, sizeof section, &section);
        if (!in.failed && (section.Characteristics & IMAGE_SCN_MEM_EXECUTE))
            visit(context, search->path, base + section.VirtualAddress, section.SizeOfRawData,
                  section.PointerToRawData);
    }
}

static void each_library(bool is_whole, mapping_visitor *visit, void *context)
{
    AUTO_FREE struct library_search *search = malloc(sizeof *search);
    DWORD size = 0;
    if (!search || !EnumProcessModules(GetCurrentProcess(), search->libraries,
                                       sizeof search->libraries, &size)) {
        library_loads++; // the list changed under the search, so there will be another
        return;
    }
    for (size_t i = 0; i < min_u64(size / sizeof(HMODULE), MOST_LIBRARIES); i++) {
        const IMAGE_NT_HEADERS *headers = describe_library(search, search->libraries[i]);
        uintptr_t base = (uintptr_t)search->libraries[i];
        if (headers && is_whole)
            visit(context, search->path, base, headers->OptionalHeader.SizeOfImage, 0);
        else if (headers)
            visit_code(search, headers, base, visit, context);
    }
}

void guest_each_mapping(mapping_visitor *visit, void *context)
{
    each_library(false, visit, context);
}

void guest_each_library(mapping_visitor *visit, void *context)
{
    each_library(true, visit, context);
}

void guest_each_unnamed_code(mapping_visitor *visit, void *context)
{
    MEMORY_BASIC_INFORMATION range;
    for (uintptr_t next = 0; VirtualQuery((void *)next, &range, sizeof range);
         next += range.RegionSize)
        if (range.State == MEM_COMMIT && range.Type == MEM_PRIVATE &&
            range.Protect == PAGE_EXECUTE_READ)
            visit(context, "", next, range.RegionSize, 0);
}

// Windows has no cheap count. This changes when that would, and matches no real one.
uint64_t guest_thread_count(void)
{
    return ~thread_changes;
}

void guest_each_thread(void (*visit)(uint32_t thread))
{
    HANDLE thread = NULL, next;
    while (NtGetNextThread(GetCurrentProcess(), thread,
                           THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0, 0, &next) == 0) {
        close_handle(&thread);
        thread = next;
        uint32_t id = GetThreadId(thread);
        // A thread that has ended is listed for as long as anyone holds a handle to it.
        if (WaitForSingleObject(thread, 0) == WAIT_TIMEOUT && id != cpu_timers_thread())
            visit(id);
    }
    close_handle(&thread);
}
