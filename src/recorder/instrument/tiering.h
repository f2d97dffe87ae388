// Whether the runtime will compile a module's methods more than once.
#pragma once

#include <stdbool.h>

// Judges by our environment and the programs in the module's folder. A wrong guess costs only
// speed.
bool tiering_is_off(const char *module_path);
