// Reading one takes DbgHelp, which is part of Windows.
#include "symbols/native_pdb.h"

struct native_pdb *native_pdb_open(const char *module_path, const char *pdb_path,
                                   struct error *error)
{
    (void)module_path;
    error_format(error, "%s can be read only by clrlens for Windows", pdb_path);
    return NULL;
}

void native_pdb_close(struct native_pdb *pdb)
{
    (void)pdb;
}

bool native_pdb_name(struct native_pdb *pdb, uint64_t address, struct buffer *name)
{
    (void)pdb, (void)address, (void)name;
    return false;
}

uint32_t native_pdb_line(struct native_pdb *pdb, uint64_t address, struct buffer *file)
{
    (void)pdb, (void)address, (void)file;
    return 0;
}
