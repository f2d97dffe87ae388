#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void write_message(struct error *error, const char *format, va_list arguments,
                          const char *cause)
{
    vsnprintf(error->message, sizeof error->message, format, arguments);
    if (!cause)
        return;
    size_t used = strlen(error->message);
    size_t room = sizeof error->message - used;
    if (room > 3)
        snprintf(error->message + used, room, ": %.*s", (int)(room - 3), cause);
}

void error_format(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_message(error, format, arguments, NULL);
    va_end(arguments);
}

void error_format_errno(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_message(error, format, arguments, strerror(errno));
    va_end(arguments);
}

void error_format_prefix(struct error *error, const char *format, ...)
{
    if (!error)
        return;
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    write_message(error, format, arguments, cause.message);
    va_end(arguments);
}
