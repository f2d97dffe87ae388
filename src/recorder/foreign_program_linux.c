// .NET Framework and 32-bit x86 .NET exist only on Windows.
#include "recorder/foreign_program.h"

#include <stddef.h>

void foreign_program_examine(const char *command)
{
    (void)command;
}

const char *foreign_program_obstacle(void)
{
    return NULL;
}
