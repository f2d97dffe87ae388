// The patterns that users type to pick functions, modules and files.
#pragma once

#include <stdbool.h>

// Whether all of `text` fits `pattern`, where * is any run and ? any one character. ASCII letters
// match in either case.
bool pattern_matches(const char *pattern, const char *text);

// Like pattern_matches, but the pattern may fit any part of the text.
bool pattern_occurs(const char *pattern, const char *text);
