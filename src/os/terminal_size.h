// How much room a terminal has.
#pragma once

#include <stdio.h>

// In columns; 0 when the stream is not a terminal.
size_t terminal_width(FILE *stream);
