// Tells which of the model's files a file of another run is. That run may have had it in another
// folder, with other line ends, or with its name spelled otherwise.
#pragma once

#include "views/coverage/merger.h"

// Gives the file's index, adding it if it is new, or NO_ROW if the model has another version of
// it. The first `known_files` are those of other runs. `by_methods` is the one that holds some of
// the same methods, or NO_ROW.
uint32_t pair_file(struct coverage_merger *merger, size_t known_files,
                   const struct coverage_file *file, uint32_t by_methods);
