// Finding programs as the command prompt does.
#pragma once

// Searches PATH, with each ending in PATHEXT. NULL when there is none. The caller frees it.
char *program_find(const char *command);
