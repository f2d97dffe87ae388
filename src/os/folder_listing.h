// Listing what is in a folder.
#pragma once

#include "base/error.h"

// Visits the name of each entry, in no order. A folder that cannot be read has none.
void folder_each_name(const char *folder, void (*visit)(void *context, const char *name),
                      void *context);

// Appends the path of each file below the folder to an stb_ds array, in sorted order. The caller
// frees the paths. A link to a folder is not followed.
bool folder_list_files(const char *folder, char ***paths, struct error *error);
