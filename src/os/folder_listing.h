// The names in a folder.
#pragma once

// Visits the name of each entry, in no order. A folder that cannot be read has none.
void folder_each_name(const char *folder, void (*visit)(void *context, const char *name),
                      void *context);
