#include "cli/cli.h"

static int run(const struct arguments *arguments)
{
    char *const *words = arguments->operands;
    int count;
    const struct command *command = find_command(words, &count);
    if (command)
        print_command_help(command);
    else if (!words[0] || (is_command_group(words[0]) && !words[1]))
        print_overview(stdout, words[0]);
    else
        return report_unknown_command(words);
    return 0;
}

const struct command help_command = {
    .name = "help",
    .summary = "Print a command's options and examples",
    .operands = "[COMMAND]",
    .description = "Lists the commands, or describes one.",
    .examples = (const struct example[]){{"clrlens help record", "How to record"}, {0}},
    .max_operands = 2,
    .run = run,
};
