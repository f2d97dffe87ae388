// The settings that the runtime takes from this process's environment.
#pragma once

#include <stdbool.h>

// The value of DOTNET_`name`, else of COMPlus_`name`, else NULL. An empty one counts as not set.
const char *runtime_setting(const char *name);
// Whether it is set to 0.
bool runtime_setting_is_off(const char *name);
