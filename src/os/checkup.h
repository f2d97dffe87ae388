// Finding out what this machine allows, for `clrlens doctor`.
#pragma once

#include "base/error.h"

enum health {
    HEALTH_GOOD,
    HEALTH_LIMITED, // clrlens works, with less
    HEALTH_BROKEN
};

// `remedy` is NULL when there is nothing to do.
typedef void checkup_reporter(void *context, enum health health, const char *subject,
                              const char *finding, const char *remedy);

// Tries each way of sampling for real.
void checkup_sampling(checkup_reporter *report, void *context);

// Whether a library can be loaded; the error says why not.
bool checkup_library(const char *path, struct error *error);

// The folder of the `dotnet` that a shell would run, or NULL. The caller frees it.
char *checkup_dotnet_folder(void);
