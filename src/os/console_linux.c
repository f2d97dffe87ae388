// Linux passes bytes through as they are.
#include "os/console.h"

void console_prepare(void)
{
}

void console_restore(void)
{
}
