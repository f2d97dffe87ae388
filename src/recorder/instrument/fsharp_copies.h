// The F# compiler copies some code into its callers. Most copies lose their lines, so no probe can
// tell that they ran. A few keep them, as further methods for the same source.
#pragma once

#include "recorder/instrument/cover.h"
#include "recorder/instrument/statement.h"

// Sets `copying` in each of the module's methods. `texts` is by document.
void fsharp_find_copies(struct covered_module *module, const struct source_text *texts,
                        bool is_optimized);
