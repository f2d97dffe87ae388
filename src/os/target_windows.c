#include "os/target.h"

#include "base/pattern.h"
#include "base/table.h"
#include "base/text.h"
#include "os/channel_windows.h"
#include "os/clock.h"
#include <psapi.h>
#include <shellapi.h>
#include <tlhelp32.h>
#include <winternl.h>

#define COMMAND_LINE_FACTS ((PROCESSINFOCLASS)60)

enum {
    LONGEST_TEXT = 32768,
    MOST_LIBRARIES = 8192,
    PATIENCE_MS = 5000
};

static char *user_of(HANDLE process)
{
    HANDLE token AUTO_CLOSE = NULL;
    union {
        TOKEN_USER user;
        uint8_t room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } owner;
    wchar_t name[256], domain[256];
    DWORD size, name_count = COUNT_OF(name), domain_count = COUNT_OF(domain);
    SID_NAME_USE kind;
    bool is_known = OpenProcessToken(process, TOKEN_QUERY, &token) &&
                    GetTokenInformation(token, TokenUser, &owner, sizeof owner, &size) &&
                    LookupAccountSidW(NULL, owner.user.User.Sid, name, &name_count, domain,
                                      &domain_count, &kind);
    return narrow_of(is_known ? name : L"unknown");
}

static char **command_of(HANDLE process)
{
    ULONG size = sizeof(UNICODE_STRING) + LONGEST_TEXT * sizeof(wchar_t);
    AUTO_FREE UNICODE_STRING *line = xcalloc(size + sizeof(wchar_t), 1);
    const wchar_t *text = line->Buffer;
    // Wine tells only the program.
    DWORD count = LONGEST_TEXT - 2;
    wchar_t *quoted = (wchar_t *)(line + 1);
    if (NtQueryInformationProcess(process, COMMAND_LINE_FACTS, line, size, NULL) == 0) {
        text = line->Buffer;
    } else if (QueryFullProcessImageNameW(process, 0, quoted + 1, &count)) {
        quoted[0] = quoted[count + 1] = L'"';
        text = quoted;
    }
    int word_count = 0;
    wchar_t **wide = text && *text ? CommandLineToArgvW(text, &word_count) : NULL;
    char **words = NULL;
    for (int i = 0; i < word_count; i++)
        arrput(words, narrow_of(wide[i]));
    LocalFree((void *)wide);
    return words;
}

// Notes the version too, where the runtime's folder tells it.
static bool has_runtime_library(HANDLE process, struct target *target)
{
    AUTO_FREE HMODULE *libraries = xcalloc(MOST_LIBRARIES, sizeof(HMODULE));
    AUTO_FREE wchar_t *wide = xcalloc(LONGEST_TEXT, sizeof *wide);
    DWORD size = 0;
    EnumProcessModules(process, libraries, MOST_LIBRARIES * sizeof(HMODULE), &size);
    for (size_t i = 0; i < min_u64(size / sizeof(HMODULE), MOST_LIBRARIES); i++) {
        if (!GetModuleFileNameExW(process, libraries[i], wide, LONGEST_TEXT))
            continue;
        AUTO_FREE char *path = narrow_of(wide);
        if (!pattern_matches("coreclr.dll", path_file_name(path)))
            continue;
        AUTO_FREE char *folder = path_folder(path);
        if (strstr(folder, "\\Microsoft.NETCore.App\\"))
            target->runtime = xstrdup(path_file_name(folder));
        return true;
    }
    return false;
}

// This does not connect to it.
static bool pipe_exists(const char *path)
{
    return WaitNamedPipeA(path, 1) || GetLastError() != ERROR_FILE_NOT_FOUND;
}

void target_init(struct target *target, uint32_t pid)
{
    *target = (struct target){pid, TARGET_MISSING, .folder = OS_NO_FILE};
    HANDLE glimpse AUTO_CLOSE = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    DWORD code = STILL_ACTIVE;
    // Windows ignores the two low bits of an ID.
    if (glimpse ? GetProcessId(glimpse) != pid ||
                      (GetExitCodeProcess(glimpse, &code) && code != STILL_ACTIVE)
                : GetLastError() != ERROR_ACCESS_DENIED)
        return;
    HANDLE process AUTO_CLOSE =
        OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_DUP_HANDLE, FALSE, pid);
    BOOL is_32_bit = FALSE;
    IsWow64Process(glimpse, &is_32_bit);
    AUTO_FREE char *endpoint = xasprintf(PIPE_PREFIX "dotnet-diagnostic-%u", pid);
    bool has_endpoint = pipe_exists(endpoint);
    target->state = TARGET_NOT_DOTNET;
    // A single-file app loads no library that tells.
    if (is_32_bit || !((process && has_runtime_library(process, target)) || has_endpoint))
        return;
    target->command = command_of(glimpse);
    target->user = user_of(glimpse);
    target->endpoint = has_endpoint ? xstrdup(endpoint) : NULL;
    target->state = !process ? TARGET_FOREIGN : has_endpoint ? TARGET_READY : TARGET_NO_DIAGNOSTICS;
}

const char target_advice_for_rights[] = "as an administrator";
const char target_advice_for_diagnostics[] = "";

uint32_t *target_list_pids(void)
{
    uint32_t *pids = NULL;
    HANDLE snapshot AUTO_CLOSE = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    for (BOOL more = Process32FirstW(snapshot, &entry); more;
         more = Process32NextW(snapshot, &entry))
        arrput(pids, entry.th32ProcessID);
    return pids;
}

static HANDLE open_endpoint(const struct target *target)
{
    // Between two clients the runtime has no free pipe for a moment.
    for (uint64_t deadline = clock_now() + PATIENCE_MS * MILLISECOND;; Sleep(1)) {
        HANDLE pipe = CreateFileA(
            target->endpoint, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
        if (pipe != INVALID_HANDLE_VALUE || clock_now() > deadline ||
            (GetLastError() != ERROR_PIPE_BUSY && GetLastError() != ERROR_FILE_NOT_FOUND))
            return pipe;
    }
}

os_file target_connect(const struct target *target, struct error *error)
{
    HANDLE pipe = open_endpoint(target);
    ULONG server = 0;
    if (pipe == INVALID_HANDLE_VALUE || !GetNamedPipeServerProcessId(pipe, &server))
        error_set_system(error, "cannot open %s", target->endpoint);
    else if (server != target->pid)
        error_format(error, "%s belongs to process %lu", target->endpoint, server);
    else
        return (os_file)pipe;
    close_handle(&pipe);
    return OS_NO_FILE;
}

bool target_listener_init(const struct target *target, struct channel_listener *listener,
                          struct error *error)
{
    (void)target;
    return channel_listener_init_for_anyone(listener, error);
}

bool target_sees_file(const struct target *target, const char *path)
{
    (void)target, (void)path;
    return true;
}

char *target_copy_file(const struct target *target, const char *path, struct error *error)
{
    error_format(error, "it could not load %s; put clrlens in a folder that user %s may read", path,
                 target->user);
    return NULL;
}
