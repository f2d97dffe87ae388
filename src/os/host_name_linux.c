#include "os/host_name.h"

#include "base/memory.h"
#include <sys/utsname.h>

char *host_name(void)
{
    struct utsname system;
    return xstrdup(uname(&system) == 0 ? system.nodename : "");
}
