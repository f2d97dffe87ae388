// Reading the .nettrace files that dotnet-trace and EventPipe write. docs/nettrace.md says how
// their events become a profile.
#pragma once

#include "profile/profile.h"

// Whether `bytes` start as such a file does.
bool nettrace_detect(struct span bytes);

// Fills a profile fresh from profile_init, and treats a cut or damaged file as recording_read does.
// With `use_assemblies`, assemblies that are still where the trace says give names and identities.
bool nettrace_read(struct span bytes, bool use_assemblies, struct profile *profile,
                   struct error *error);

// Whether the profile is from a trace in which hardly any thread is ever marked as running. Either
// the program was idle, or its runtime marks them wrongly: dotnet/runtime#123996 and #45179.
bool nettrace_cpu_is_doubtful(const struct profile *profile);
