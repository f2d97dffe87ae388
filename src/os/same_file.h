// Telling whether two paths lead to one file.
#pragma once

#include <stdbool.h>

// False when either does not exist. An `other_path` of NULL is standard input.
bool same_file(const char *path, const char *other_path);
