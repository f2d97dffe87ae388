#include "base/buffer.h"
#include "cli/cli.h"
#include <stdio.h>

void print_overview(void)
{
    puts("clrlens: a profiler for .NET\n\nUsage: clrlens COMMAND [OPTION]...\n");
    for (const struct command *const *command = all_commands(); *command; command++)
        printf("  %-16s %s\n", (*command)->name, (*command)->summary);
    puts("\n'clrlens COMMAND --help' gives a command's options and examples.");
}

void print_command_help(const struct command *command)
{
    printf("Usage: clrlens %s [OPTION]... %s\n\n%s\n\nOptions:\n", command->name, command->operands,
           command->description);
    for (const struct option_spec *spec = command->options; spec && spec->name; spec++) {
        printf(spec->letter ? "  -%c, " : "      ", spec->letter);
        printf("--%s %s\n          %s\n", spec->name, spec->value ? spec->value : "", spec->help);
    }
    for (const struct example *example = command->examples; example && example->line; example++)
        printf("\n# %s\n%s\n", example->meaning, example->line);
}
