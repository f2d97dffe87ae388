// The parts of the command-line program that single commands do not need.
#pragma once

#include "cli/command.h"

// Every command, in the order that help lists them. Ends with NULL.
const struct command *const *all_commands(void);

// `argv[0]` is the last word of the command's name. Exits after --help or a usage error.
void arguments_init(struct arguments *arguments, const struct command *command, int argc,
                    char **argv);
void arguments_deinit(struct arguments *arguments);

void print_overview(void);
void print_command_help(const struct command *command);
