// Checks and decodes the bytes of source files.
#pragma once

#include "base/buffer.h"

enum {
    MAX_SOURCE_SIZE = 256 << 20
};

// Whether these are the bytes that have `hash`, or would be with other line ends or BOM, as Git
// and editors leave them. An unknown algorithm matches nothing.
bool source_text_matches(struct span bytes, const char *hash);

// Appends valid UTF-8 in which "\n" stands for each line end that the compiler of `file` counts.
void source_text_decode(struct span bytes, const char *file, struct buffer *text);
