#include "os/host_name.h"

#include "os/system_windows.h"

char *host_name(void)
{
    wchar_t name[256];
    DWORD count = COUNT_OF(name);
    return narrow_of(GetComputerNameExW(ComputerNameDnsHostname, name, &count) ? name : L"");
}
