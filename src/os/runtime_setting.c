#include "os/runtime_setting.h"

#include "base/span.h"
#include <stdio.h>
#include <stdlib.h>

const char *runtime_setting(const char *name)
{
    static const char *const prefixes[] = {"DOTNET_", "COMPlus_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char variable[64];
        snprintf(variable, sizeof variable, "%s%s", prefixes[i], name);
        const char *value = getenv(variable);
        if (value && *value)
            return value;
    }
    return NULL;
}

bool runtime_setting_is_off(const char *name)
{
    const char *value = runtime_setting(name);
    char *end;
    return value && strtoul(value, &end, 16) == 0 && end != value;
}
