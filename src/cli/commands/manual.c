#include "cli/cli.h"

// As a line of text that roff takes for nothing else.
static void print_text(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            fputs(text[1] == '\n' ? "\n.sp" : "\n\\&", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else
            printf("%s%c", *text == '-' ? "\\" : "", *text);
    }
}

static void print_option(const struct option_spec *option)
{
    fputs(".TP\n\\fB", stdout);
    if (option->letter)
        printf("\\-%c\\fR, \\fB", option->letter);
    fputs("\\-\\-", stdout);
    print_text(option->name);
    if (option->value) {
        fputs(" \\fI", stdout);
        print_text(option->value);
    }
    puts("\\fR");
    print_text(option->help);
    putchar('\n');
}

static void print_command(const struct command *command)
{
    printf(".SS clrlens %s%s ", command->name, command->options ? " [OPTION]..." : "");
    print_text(command->operands ? command->operands : "");
    putchar('\n');
    print_text(command->description);
    putchar('\n');
    each_option (option, command)
        print_option(option);
    each_example (example, command) {
        puts(".PP");
        print_text(example->meaning);
        puts(":\n.RS 4\n.nf");
        print_text(example->line);
        puts("\n.fi\n.RE");
    }
}

static int run(const struct arguments *arguments)
{
    (void)arguments;
    puts(".TH CLRLENS 1 \"\" \"clrlens " CLRLENS_VERSION "\" \"User Commands\"\n"
         ".SH NAME\nclrlens \\- " PROGRAM_SUMMARY "\n"
         ".SH SYNOPSIS\n\\fBclrlens\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
         ".SH DESCRIPTION\n"
         "clrlens records where a .NET program spends its time, with no change to the program.\n"
         "A recording is a .clens file, which opens on any machine.");
    each_command (command) {
        printf(".TP 16\n.B \"%s\"\n", (*command)->name);
        print_text((*command)->summary);
        putchar('\n');
    }
    puts(".SH COMMANDS");
    each_command (command)
        print_command(*command);
    printf(".SH EXIT STATUS\nA command that runs a program exits as that program did. Otherwise:\n"
           ".TP\n.B 0\nSuccess.\n"
           ".TP\n.B %d\nAn error, which one line on standard error explains.\n"
           ".TP\n.B %d\nA mistake in the command line.\n"
           ".TP\n.B %d\nThe limit of \\-\\-fail\\-over or \\-\\-fail\\-under was not met.\n"
           ".SH SEE ALSO\n.BR dotnet (1),\n.BR perf (1)\n",
           EXIT_ERROR, EXIT_USAGE, EXIT_GATE);
    return 0;
}

const struct command manual_command = {
    .name = "manual",
    .summary = "Print the manual page",
    .operands = "",
    .description = "Prints the manual page for every command, in the roff format that man reads.",
    .examples = (const struct example[]){{"clrlens manual | man -l -", "Read it"}, {0}},
    .run = run,
};
