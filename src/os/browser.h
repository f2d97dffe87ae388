// Showing a file to the user.
#pragma once

#include "base/error.h"

// Starts the program that BROWSER names, or else the desktop's opener, with the file's absolute
// path as its one argument. No shell is involved, and it does not wait for the browser.
bool browser_open(const char *path, struct error *error);
