// Paths that lead to a pipe, as a shell's <(COMMAND) and /dev/stdin can.
#pragma once

#include <stdbool.h>

// It does not open the path, since closing a pipe again would end its writer.
bool path_is_pipe(const char *path);
