// dia_lookup.exe MSDIA_DLL PDB {GUID}: has Microsoft's reader open a PDB of this identity. For each
// RVA on standard input it prints the function, its range, the public symbol, whether a search by
// name finds the function too, and the file and line. Slots count from the start of each interface.
#include <stdint.h>
#include <stdio.h>
#include <windows.h>

enum {
    CREATE_INSTANCE = 3,
    SOURCE_LOAD_AND_VALIDATE = 5,
    SOURCE_OPEN_SESSION = 8,
    SESSION_GLOBAL_SCOPE = 5,
    SESSION_FIND_CHILDREN = 8,
    SESSION_SYMBOL_BY_RVA = 14,
    SESSION_LINES_BY_RVA = 25,
    SYMBOL_NAME = 5,
    SYMBOL_RVA = 13,
    SYMBOL_LENGTH = 17,
    LIST_COUNT = 4,
    LIST_ITEM = 5,
    LINE_FILE = 4,
    LINE_NUMBER = 5,
    FILE_NAME = 4,
    TAG_FUNCTION = 5,
    TAG_PUBLIC = 10,
    CASE_SENSITIVE = 1
};

struct object {
    HRESULT (**slots)();
};

#define CALL(object, slot, ...) ((object) && (object)->slots[slot](object, __VA_ARGS__) == S_OK)

static void print_text(const wchar_t *text)
{
    static char utf8[65536];
    WideCharToMultiByte(CP_UTF8, 0, text ? text : L"", -1, utf8, sizeof utf8, NULL, NULL);
    printf("%s\t", utf8);
}

static void describe(struct object *session, DWORD rva)
{
    struct object *function = NULL, *public = NULL, *scope = NULL, *named = NULL;
    struct object *lines = NULL, *line = NULL, *file = NULL;
    wchar_t *name = NULL, *public_name = NULL, *file_name = NULL;
    DWORD start = 0, number = 0;
    LONG count = 0;
    uint64_t size = 0;
    (void)(CALL(session, SESSION_SYMBOL_BY_RVA, rva, TAG_FUNCTION, &function) &&
           CALL(function, SYMBOL_NAME, &name) && CALL(function, SYMBOL_RVA, &start) &&
           CALL(function, SYMBOL_LENGTH, &size) && CALL(session, SESSION_GLOBAL_SCOPE, &scope) &&
           CALL(session, SESSION_FIND_CHILDREN, scope, TAG_FUNCTION, name, CASE_SENSITIVE,
                &named) &&
           CALL(named, LIST_COUNT, &count));
    (void)(CALL(session, SESSION_SYMBOL_BY_RVA, rva, TAG_PUBLIC, &public) &&
           CALL(public, SYMBOL_NAME, &public_name));
    (void)(CALL(session, SESSION_LINES_BY_RVA, rva, 1, &lines) &&
           CALL(lines, LIST_ITEM, 0, &line) && CALL(line, LINE_NUMBER, &number) &&
           CALL(line, LINE_FILE, &file) && CALL(file, FILE_NAME, &file_name));
    print_text(name);
    printf("%lu\t%lu\t", start, (unsigned long)size);
    print_text(public_name);
    printf("%d\t", count > 0);
    print_text(file_name);
    printf("%lu\n", number);
}

int wmain(int count, wchar_t **words)
{
    static const GUID dia_source = {
        0xe6756135, 0x1e65, 0x4d17, {0x85, 0x76, 0x61, 0x07, 0x61, 0x39, 0x8c, 0x3c}};
    static const GUID data_source = {
        0x79f1bb5f, 0xb66e, 0x48e5, {0xb6, 0xa9, 0x15, 0x45, 0xc3, 0x23, 0xca, 0x3d}};
    HMODULE library = count == 4 ? LoadLibraryW(words[1]) : NULL;
    FARPROC get_class = library ? GetProcAddress(library, "DllGetClassObject") : NULL;
    struct object *factory = NULL, *source = NULL, *session = NULL;
    if (!get_class || (HRESULT)get_class(&dia_source, &IID_IClassFactory, &factory) != S_OK ||
        !CALL(factory, CREATE_INSTANCE, NULL, &data_source, &source))
        return 2;
    GUID identity;
    if (IIDFromString(words[3], &identity) != S_OK ||
        !CALL(source, SOURCE_LOAD_AND_VALIDATE, words[2], &identity, 0, 1) ||
        !CALL(source, SOURCE_OPEN_SESSION, &session))
        return 1;
    for (unsigned long rva; scanf("%lx", &rva) == 1;)
        describe(session, rva);
    return 0;
}
