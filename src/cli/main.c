#include "base/memory.h"
#include "cli/cli.h"
#include "os/console.h"
#include "os/file.h"
#include <string.h>

static void exit_out_of_memory(void)
{
    fputs("clrlens: out of memory\n", stderr);
    output_files_abandon();
    _Exit(EXIT_ERROR);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr, NULL);
        return EXIT_USAGE;
    }
    bool is_group = is_command_group(argv[1]);
    if (is_group && argc == 2) {
        print_overview(stderr, argv[1]);
        return EXIT_USAGE;
    }
    if (asks_for_help(argv[1 + is_group])) {
        print_overview(stdout, is_group ? argv[1] : NULL);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("clrlens " CLRLENS_VERSION);
        return 0;
    }
    int words;
    const struct command *command = find_command(argv + 1, &words);
    if (!command)
        return report_unknown_command(argv + 1);
    struct arguments arguments CLEANUP(arguments_deinit);
    arguments_init(&arguments, command, argc - words, argv + words);
    return command->run(&arguments);
}

int main(int argc, char **argv)
{
    console_prepare();
    memory_on_exhaustion(exit_out_of_memory);
    int code = run(argc, argv);
    struct error error;
    if (code == 0 && (fflush(stdout) != 0 || ferror(stdout))) {
        error_format_errno(&error, "cannot write standard output");
        return report_error(&error);
    }
    return code;
}
