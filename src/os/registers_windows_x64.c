#include "os/registers.h"

#include <windows.h>

struct registers registers_of_signal(const void *context)
{
    const CONTEXT *saved = context;
    return (struct registers){saved->Rip, saved->Rsp, saved->Rbp};
}

const char *platform_name(void)
{
    return "win-x64";
}
