#pragma once

#include "base/buffer.h"

// Appends a native symbol as its source wrote it.
void demangle(const char *symbol, struct buffer *name);
