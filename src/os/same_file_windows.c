#include "os/same_file.h"

#include "os/system_windows.h"

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts)
{
    if (!path)
        return GetFileInformationByHandle(GetStdHandle(STD_INPUT_HANDLE), facts);
    HANDLE file AUTO_CLOSE = open_existing(path, FILE_READ_ATTRIBUTES);
    return GetFileInformationByHandle(file, facts);
}

bool same_file(const char *path, const char *other_path)
{
    BY_HANDLE_FILE_INFORMATION one, other;
    return identify(path, &one) && identify(other_path, &other) &&
           one.dwVolumeSerialNumber == other.dwVolumeSerialNumber &&
           one.nFileIndexHigh == other.nFileIndexHigh && one.nFileIndexLow == other.nFileIndexLow;
}
