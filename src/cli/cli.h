// The parts of the command-line program that single commands do not need.
#pragma once

#include "cli/command.h"
#include <stdio.h>

#define PROGRAM_SUMMARY "a profiler for .NET"

// Every command, in the order that help lists them. Ends with NULL.
const struct command *const *all_commands(void);

// The command that the first of `words` (which end with NULL) spell, and how many words that took.
const struct command *find_command(char *const *words, int *word_count);
// Whether `word` is the first of the command's two words, as "symbols" is.
bool command_in_group(const struct command *command, const char *word);
bool is_command_group(const char *word);

// `argv[0]` is the last word of the command's name. Exits after --help or a usage error.
void arguments_init(struct arguments *arguments, const struct command *command, int argc,
                    char **argv);
void arguments_deinit(struct arguments *arguments);

// Lists the commands of one group, or all when `group` is NULL.
void print_overview(FILE *stream, const char *group);
void print_command_help(const struct command *command);
// Says so, with the command that was probably meant, and returns EXIT_USAGE.
int report_unknown_command(char *const *words);

#define each_command(command) \
    for (const struct command *const *command = all_commands(); *(command); (command)++)
#define each_option(option, command)                                                        \
    for (const struct option_spec *option = (command)->options; (option) && (option)->name; \
         (option)++)
#define each_example(item, command) \
    for (const struct example *item = (command)->examples; (item) && (item)->line; (item)++)
