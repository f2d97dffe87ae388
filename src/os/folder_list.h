// Listing the files below a folder.
#pragma once

#include "base/error.h"

// Appends each file's path to an stb_ds array, in sorted order. The caller frees the paths. A link
// to a folder is not followed.
bool folder_list_files(const char *folder, char ***paths, struct error *error);
