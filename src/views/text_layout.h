// Fitting valid UTF-8 to the columns of a terminal.
#pragma once

#include "base/buffer.h"
#include <stdio.h>

size_t text_columns(const char *text);

// Shortens a name or a path to `width` columns: first its parameter list goes, then its start.
void text_elide(struct buffer *text, size_t width);

// Prints `text` and a newline, with the cursor at column `indent`, where later lines start too.
// Lines break at spaces to stay within `width`; 0 means no limit.
void print_wrapped(FILE *stream, const char *text, size_t indent, size_t width);
