#include "recorder/foreign_program.h"

#include "formats/pe.h"
#include "os/file.h"
#include "os/process_windows.h"

static const char *examined;

// Nearly every program turns out to be fine, so this waits until one has not.
void foreign_program_examine(const char *command)
{
    examined = command;
}

const char *foreign_program_obstacle(void)
{
    AUTO_FREE char *path = examined ? program_find(examined) : NULL;
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    struct pe_image image;
    if (!path || !mapped_file_init(&file, path, NULL) ||
        !pe_init(&image, file.bytes, PE_FLAT, NULL))
        return NULL;
    // Since .NET Core, the .exe is a native host and the assembly is a .dll beside it.
    if (image.directories[PE_CLI].size)
        return "it is a .NET Framework program, and clrlens needs .NET 8 or later";
    if (image.machine == PE_MACHINE_X86)
        return "it is a 32-bit program, and clrlens profiles only 64-bit ones; build it for "
               "win-x64, or run its .dll with the 64-bit dotnet";
    if (image.machine != PE_MACHINE_X64)
        return "it is not an x64 program, and clrlens for Windows profiles only those";
    return NULL;
}
