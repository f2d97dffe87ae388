#include "symbols/native_pdb.h"

#include "base/text.h"
#include "os/system_windows.h"
#include "symbols/demangle.h"
#include <dbghelp.h>

#define LOAD_ADDRESS UINT64_C(0x10000000)
#define ANY_SIZE 0x7fffffff

// Its address is the "process" that DbgHelp knows it by.
struct native_pdb {
    SYMBOL_INFOW symbol;
    wchar_t rest_of_name[MAX_SYM_NAME];
};

static bool load(struct native_pdb *pdb, const char *path, DWORD size)
{
    AUTO_FREE wchar_t *wide = wide_of(path);
    IMAGEHLP_MODULEW64 module = {.SizeOfStruct = sizeof module};
    if (!SymLoadModuleExW(pdb, NULL, wide, NULL, LOAD_ADDRESS, size, NULL, 0))
        return false;
    // Wine calls a PDB by the older name.
    if (SymGetModuleInfoW64(pdb, LOAD_ADDRESS, &module) &&
        (module.SymType == SymPdb || module.SymType == SymCv))
        return true;
    SymUnloadModule64(pdb, LOAD_ADDRESS);
    return false;
}

struct native_pdb *native_pdb_open(const char *module_path, const char *pdb_path,
                                   struct error *error)
{
    // The path in the module, and the user's symbol path, may both lead to other machines.
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_IGNORE_CVREC | SYMOPT_SECURE |
                  SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    struct native_pdb *pdb = xcalloc(1, sizeof *pdb);
    AUTO_FREE char *folder = path_folder(pdb_path);
    AUTO_FREE wchar_t *search_path = wide_of(folder);
    // Wine finds a PDB only by way of its module.
    if (SymInitializeW(pdb, search_path, FALSE) &&
        (load(pdb, pdb_path, ANY_SIZE) || load(pdb, module_path, 0)))
        return pdb;
    error_format(error, "DbgHelp cannot read %s", pdb_path);
    native_pdb_close(pdb);
    return NULL;
}

void native_pdb_close(struct native_pdb *pdb)
{
    if (pdb)
        SymCleanup(pdb);
    free(pdb);
}

bool native_pdb_name(struct native_pdb *pdb, uint64_t address, struct buffer *name)
{
    DWORD64 distance;
    pdb->symbol = (SYMBOL_INFOW){.SizeOfStruct = sizeof pdb->symbol, .MaxNameLen = MAX_SYM_NAME};
    if (!SymFromAddrW(pdb, LOAD_ADDRESS + address, &distance, &pdb->symbol))
        return false;
    AUTO_FREE char *symbol = narrow_of(pdb->symbol.Name);
    demangle(symbol, name);
    return true;
}

uint32_t native_pdb_line(struct native_pdb *pdb, uint64_t address, struct buffer *file)
{
    DWORD distance;
    IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
    if (!SymGetLineFromAddrW64(pdb, LOAD_ADDRESS + address, &distance, &line))
        return 0;
    AUTO_FREE char *path = narrow_of(line.FileName);
    buffer_string(file, path);
    return line.LineNumber;
}
