#include "os/process.h"

#include "base/pattern.h"
#include "base/text.h"
#include "os/console.h"
#include "os/process_windows.h"
#include "os/system_windows.h"

enum {
    LONGEST_PATH = 32768
};

static char *find_in(const char *folder, int folder_size, const char *command)
{
    AUTO_FREE char *plain =
        xasprintf("%.*s%s%s", folder_size, folder, folder_size ? "\\" : "", command);
    // A file with no ending is a script for another system's shell.
    if (strchr(path_file_name(plain), '.') && file_exists(plain))
        return xstrdup(plain);
    const char *endings = getenv("PATHEXT") ? getenv("PATHEXT") : ".COM;.EXE;.BAT;.CMD";
    for (size_t size; (size = strcspn(endings += strspn(endings, ";"), ";")); endings += size) {
        char *path = xasprintf("%s%.*s", plain, (int)size, endings);
        if (file_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

char *program_find(const char *command)
{
    char *found = NULL;
    AUTO_FREE wchar_t *wide = wide_of(command);
    bool has_folder = path_file_name(command) != command;
    if (has_folder || NeedCurrentDirectoryForExePathW(wide))
        found = find_in("", 0, command);
    for (const char *path = getenv("PATH"); !found && !has_folder && path && *path;) {
        path += strspn(path, ";\"");
        size_t size = strcspn(path, ";\"");
        found = size ? find_in(path, (int)size, command) : NULL;
        path += size;
    }
    return found;
}

// As the C runtime and CommandLineToArgvW read it back.
static void append_argument(struct buffer *line, const char *word, const char *special)
{
    bool is_quoted = !*word || strpbrk(word, special);
    buffer_string(line, is_quoted ? "\"" : "");
    for (size_t slashes = 0;; word++) {
        for (; slashes && (*word == '"' || (!*word && is_quoted)); slashes--)
            buffer_string(line, "\\");
        if (!*word)
            break;
        slashes = *word == '\\' ? slashes + 1 : 0;
        buffer_string(line, *word == '"' ? "\\" : "");
        buffer_append(line, word, 1);
    }
    buffer_string(line, is_quoted ? "\"" : "");
}

// These are run by cmd.exe, which reads the line by rules of its own.
static bool is_batch_file(const char *program)
{
    return pattern_matches("*.bat", program) || pattern_matches("*.cmd", program);
}

static bool build_command_line(const char *program, char *const *argv, struct buffer *line,
                               struct error *error)
{
    bool is_batch = is_batch_file(program);
    // With a quoted relative path, %~dp0 would follow the script as it changes its folder.
    AUTO_FREE char *full = full_path(program);
    const char *script = strchr(full, '%') ? program : full;
    buffer_string(line, is_batch ? "cmd.exe /d /v:off /s /c \"" : "");
    for (size_t i = 0; argv[i]; i++) {
        const char *word = i == 0 && is_batch ? script : argv[i];
        if (is_batch && strpbrk(word, "\"%\r\n"))
            return error_set(error,
                             "cannot run %s: a batch file cannot be given a quote, a percent sign "
                             "or a line break safely; write it out with 'cmd /c'",
                             argv[0]);
        buffer_string(line, i ? " " : "");
        // cmd.exe ends a bare command's name at a slash, a comma and the like.
        if (is_batch && i == 0)
            buffer_printf(line, "\"%s\"", word);
        else
            append_argument(line, word, is_batch ? " \t&|<>^()" : " \t\"");
    }
    buffer_string(line, is_batch ? "\"" : "");
    return true;
}

static wchar_t *application_for(const char *program)
{
    if (!is_batch_file(program))
        return wide_of(program);
    wchar_t *shell = xcalloc(MAX_PATH + sizeof "\\cmd.exe", sizeof *shell);
    UINT length = GetSystemDirectoryW(shell, MAX_PATH);
    memcpy(shell + min_u64(length, MAX_PATH), L"\\cmd.exe", sizeof L"\\cmd.exe");
    return shell;
}

// The program inherits these. getenv reads the C runtime's copy, and so still gives the user's.
static void set_variables(char *const *settings)
{
    for (; *settings; settings++) {
        AUTO_FREE wchar_t *name = wide_of(*settings);
        wchar_t *value = wcschr(name, L'=');
        *value++ = 0;
        SetEnvironmentVariableW(name, value);
    }
}

// The console tells every process on it, so the program has heard already. We end when it does.
static BOOL WINAPI outlive_program(DWORD event)
{
    // For the rest, Windows kills us when this returns, or after five seconds.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

bool child_start(struct child *child, char *const *argv, char *const *settings, struct error *error)
{
    *child = (struct child){.handle = OS_NO_FILE, .exit_code = EXIT_NOT_FOUND};
    AUTO_FREE char *program = program_find(argv[0]);
    if (!program)
        return error_set(error, "cannot run %s: command not found", argv[0]);
    child->exit_code = EXIT_CANNOT_RUN;
    struct buffer line AUTO_BUFFER = {0};
    if (!build_command_line(program, argv, &line, error))
        return false;
    AUTO_FREE wchar_t *application = application_for(program);
    AUTO_FREE wchar_t *wide_line = wide_of(buffer_text(&line));
    set_variables(settings);
    SetConsoleCtrlHandler(outlive_program, TRUE);
    console_restore();
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION started;
    if (!CreateProcessW(application, wide_line, NULL, NULL, TRUE, 0, NULL, NULL, &start,
                        &started)) {
        if (GetLastError() == ERROR_BAD_EXE_FORMAT)
            error_format(error,
                         "cannot run %s: it is no program for this system; clrlens profiles 64-bit "
                         "programs, and not 32-bit ones",
                         argv[0]);
        else
            error_set_system(error, "cannot run %s", argv[0]);
        console_prepare();
        return false;
    }
    CloseHandle(started.hThread);
    *child = (struct child){started.dwProcessId, (os_file)started.hProcess, true};
    return true;
}

bool child_poll(struct child *child)
{
    DWORD code;
    if (child->running && WaitForSingleObject(HANDLE_OF(child->handle), 0) == WAIT_OBJECT_0 &&
        GetExitCodeProcess(HANDLE_OF(child->handle), &code)) {
        child->running = false;
        child->exit_code = (int)code;
        console_prepare();
    }
    return child->running;
}

void child_wait(struct child *child)
{
    while (child_poll(child))
        WaitForSingleObject(HANDLE_OF(child->handle), INFINITE);
}

void child_deinit(struct child *child)
{
    os_file_close(child->handle);
    child->handle = OS_NO_FILE;
}

static char *own_program_path(void)
{
    AUTO_FREE wchar_t *path = xcalloc(LONGEST_PATH, sizeof *path);
    return narrow_of(GetModuleFileNameW(NULL, path, LONGEST_PATH) ? path : L"clrlens.exe");
}

char *agent_library_path(void)
{
    AUTO_FREE char *program = own_program_path();
    AUTO_FREE char *folder = path_folder(program);
    return xasprintf("%s\\clrlens_agent.dll", folder);
}

uint64_t ended_children_cpu_time(void)
{
    return 0;
}
