#include "base/text.h"
#include "cli/command.h"
#include <stdarg.h>
#include <stdio.h>

static void print_line(const char *format, va_list arguments)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    struct buffer line AUTO_BUFFER = {0};
    text_append_printable(&line, message);
    fprintf(stderr, "clrlens: %s\n", buffer_text(&line));
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

int report_error(const struct error *error)
{
    note("%s", error->message);
    return EXIT_ERROR;
}

void usage_error(const struct arguments *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line(format, values);
    va_end(values);
    fprintf(stderr, "Try 'clrlens %s --help'.\n", arguments->command->name);
    exit(EXIT_USAGE);
}
