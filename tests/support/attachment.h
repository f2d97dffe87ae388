// A channel's messages come with open files. In a fuzzer's input a number stands for each: the name
// of a file in the current folder.
#pragma once

#include "os/file.h"
#include <fcntl.h>

static inline os_file open_attachment(uint32_t number)
{
    AUTO_FREE char *name = xasprintf("%u", number);
    return number ? open(name, O_RDONLY) : OS_NO_FILE;
}
