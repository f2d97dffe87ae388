// A name may be spelled in several ways in Unicode: macOS has written "é" as "e" and an accent.
#pragma once

#include <stdbool.h>

bool is_ascii(const char *text);

// Whether it has a separate accent, Korean letter or Japanese voicing mark.
bool is_decomposed(const char *text);

// Whether the names differ only in letters that are accented or are not ASCII. That holds for two
// spellings of one name, but for others too, so the files' checksums must settle it.
bool may_be_respelled(const char *a, const char *b);
