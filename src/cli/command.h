// What a command declares about itself. Parsing, --help, the manual page and the shell
// completions all come from these tables.
#pragma once

#include "base/error.h"
#include <stddef.h>
#include <stdint.h>

enum {
    EXIT_ERROR = 1,
    EXIT_USAGE = 2,
    EXIT_GATE = 3 // --fail-over or --fail-under was not met
};

struct option_spec {
    const char *name;  // without the dashes; NULL ends a table
    char letter;       // or 0
    const char *value; // NULL for a flag; "FILE"; or the only choices, as "text|json"
    const char *help;
};

struct example {
    const char *line; // NULL ends a table
    const char *meaning;
};

struct arguments;

struct command {
    const char *name; // may be two words, as "symbols create"
    const char *summary;
    const char *operands; // as in a usage line: "FILE"
    const char *description;
    const struct option_spec *options;
    const struct example *examples;
    size_t min_operands, max_operands;
    bool runs_program; // options end at the first operand, and the rest is a command line
    int (*run)(const struct arguments *arguments); // returns the exit code
};

struct given_option {
    const char *name;
    const char *value;
};

struct arguments {
    const struct command *command;
    struct given_option *options; // stb_ds array, in the order given
    char **operands;              // ends with NULL
    size_t operand_count;
};

bool option_given(const struct arguments *arguments, const char *name);
// The last value given, or `fallback`.
const char *option_value(const struct arguments *arguments, const char *name, const char *fallback);
// Every value given, as an stb_ds array that the caller frees.
const char **option_values(const struct arguments *arguments, const char *name);

// Each returns `fallback` when the option is absent, and ends with a usage error on a bad value.
uint64_t option_number(const struct arguments *arguments, const char *name, uint64_t lowest,
                       uint64_t highest, uint64_t fallback);
// Nanoseconds, from "250ms", "30s", "1.5m" or "2h". A bare number is seconds.
uint64_t option_duration(const struct arguments *arguments, const char *name, uint64_t fallback);
// From "80%" or "80", as 80.0.
double option_percent(const struct arguments *arguments, const char *name, double fallback);

// Each writes "clrlens: " and one line to standard error, with control characters made harmless.
PRINTF_LIKE(1) void note(const char *format, ...);
// Returns EXIT_ERROR.
int report_error(const struct error *error);
// Also points to the command's help, and exits with EXIT_USAGE.
_Noreturn PRINTF_LIKE(2) void usage_error(const struct arguments *arguments, const char *format,
                                          ...);
