// A function that can fail returns false and describes the cause in the caller's `struct error`,
// which is its last parameter. A caller that does not want the words may pass NULL.
#pragma once

#include <stdbool.h>

// To MinGW, plain `printf` means the dialect of Microsoft.
#ifndef PRINTF_DIALECT
#define PRINTF_DIALECT printf
#endif
#define PRINTF_LIKE(format_index) \
    __attribute__((format(PRINTF_DIALECT, format_index, (format_index) + 1)))

struct error {
    char message[1024]; // one sentence for a user: lower case first, no full stop
};

PRINTF_LIKE(2) void error_format(struct error *error, const char *format, ...);
PRINTF_LIKE(2) void error_format_errno(struct error *error, const char *format, ...);
PRINTF_LIKE(2) void error_format_prefix(struct error *error, const char *format, ...);

static inline bool error_result(void)
{
    return false;
}

// Each gives false, for `return error_set(...)`. They are macros so that analysers see that.
#define error_set(...) (error_format(__VA_ARGS__), error_result())
// Appends ": " and the text of errno.
#define error_set_errno(...) (error_format_errno(__VA_ARGS__), error_result())
// Puts context and ": " before the message that is already there.
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_result())
