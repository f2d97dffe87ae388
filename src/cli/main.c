#include "base/memory.h"
#include "base/span.h"
#include "cli/cli.h"
#include <stdio.h>

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.inc"
#undef COMMAND

const struct command *const *all_commands(void)
{
#define COMMAND(name) &name##_command,
    static const struct command *const commands[] = {
#include "command_list.inc"
        NULL};
#undef COMMAND
    return commands;
}

// How many words of the command line spell `name`; 0 when they do not.
static int words_matched(const char *name, char **words)
{
    for (int count = 0; words[count]; count++) {
        size_t length = strcspn(name, " ");
        if (strlen(words[count]) != length || strncmp(name, words[count], length) != 0)
            return 0;
        if (!name[length])
            return count + 1;
        name += length + 1;
    }
    return 0;
}

static void exit_out_of_memory(void)
{
    fputs("clrlens: out of memory\n", stderr);
    _Exit(EXIT_ERROR);
}

static int run(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_overview();
        return argc < 2 ? EXIT_USAGE : 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("clrlens " CLRLENS_VERSION);
        return 0;
    }
    for (const struct command *const *command = all_commands(); *command; command++) {
        int words = words_matched((*command)->name, argv + 1);
        if (!words)
            continue;
        struct arguments arguments CLEANUP(arguments_deinit);
        arguments_init(&arguments, *command, argc - words, argv + words);
        return (*command)->run(&arguments);
    }
    note("'%s' is not a command; 'clrlens --help' lists them", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    memory_on_exhaustion(exit_out_of_memory);
    int code = run(argc, argv);
    struct error error;
    if (code == 0 && (fflush(stdout) != 0 || ferror(stdout))) {
        error_format_errno(&error, "cannot write standard output");
        return report_error(&error);
    }
    return code;
}
