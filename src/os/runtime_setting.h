// The settings that the runtime takes from this process's environment.
#pragma once

// The value of DOTNET_`name`, else of COMPlus_`name`, else NULL. An empty one counts as not set.
const char *runtime_setting(const char *name);
