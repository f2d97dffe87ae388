// A file that is written in place, piece by piece, so that what was written outlives the writer.
#pragma once

#include "base/error.h"
#include <stdio.h>

// An unbuffered stream that child processes do not inherit. With `overwrite` false, an existing
// file is an error. NULL on failure.
FILE *new_file_open(const char *path, bool overwrite, struct error *error);
