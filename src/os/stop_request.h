// Ctrl-C and its kin, for a command that should finish its work rather than die.
#pragma once

#include "os/file.h"

// From here on such a request makes the result ready for wait_for_any, and a failed write is an
// error and never a signal. The caller closes it.
os_file stop_request_watch(void);
