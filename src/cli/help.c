#include "cli/cli.h"
#include "os/terminal_size.h"
#include "views/text_layout.h"

enum {
    USUAL_WIDTH = 80,
    WIDEST = 100,
    COMMAND_COLUMN = 18,
    OPTION_COLUMN = 28,
    MOST_TYPOS = 2
};

static size_t help_width(FILE *stream)
{
    size_t width = terminal_width(stream);
    return width ? min_u64(width, WIDEST) : USUAL_WIDTH;
}

// A term that reaches into the second column has its meaning on the next line.
static void print_entry(FILE *stream, const char *term, size_t column, const char *meaning)
{
    size_t used = 2 + strlen(term);
    bool fits = used + 2 <= column;
    fprintf(stream, "  %s%s%*s", term, fits ? "" : "\n", (int)(fits ? column - used : column), "");
    print_wrapped(stream, meaning, column, help_width(stream));
}

void print_overview(FILE *stream, const char *group)
{
    if (group)
        fprintf(stream, "Usage: clrlens %s COMMAND [OPTION]...\n\n", group);
    else
        fputs("clrlens: " PROGRAM_SUMMARY "\n\nUsage: clrlens COMMAND [OPTION]...\n\n", stream);
    each_command (command)
        if (!group || command_in_group(*command, group))
            print_entry(stream, (*command)->name, COMMAND_COLUMN, (*command)->summary);
    if (!group)
        fputs("\nTo begin:\n  clrlens record -o app.clens -- dotnet App.dll\n"
              "  clrlens export app.clens -o app.html\n",
              stream);
    fputs("\n'clrlens help COMMAND' gives a command's options and examples.\n", stream);
}

void print_command_help(const struct command *command)
{
    const char *operands = command->operands ? command->operands : "";
    printf("Usage: clrlens %s%s%s%s\n\n", command->name, command->options ? " [OPTION]..." : "",
           *operands ? " " : "", operands);
    print_wrapped(stdout, command->description, 0, help_width(stdout));
    puts("\nOptions:");
    each_option (option, command) {
        struct buffer term AUTO_BUFFER = {0};
        buffer_printf(&term, option->letter ? "-%c, " : "    ", option->letter);
        buffer_printf(&term, "--%s", option->name);
        if (option->value)
            buffer_printf(&term, " %s", option->value);
        print_entry(stdout, term.data, OPTION_COLUMN, option->help);
    }
    print_entry(stdout, "-h, --help", OPTION_COLUMN, "print this help");
    each_example (example, command)
        printf("\n%s  # %s\n  %s\n", example == command->examples ? "Examples:\n" : "",
               example->meaning, example->line);
}

// Whether at most `edits` insertions, deletions and replacements turn one text into the other.
static bool is_near(const char *typed, const char *name, int edits)
{
    for (; *typed && *typed == *name; name++)
        typed++;
    if (!*typed || !*name)
        return strlen(typed) + strlen(name) <= (size_t)edits;
    return edits && (is_near(typed + 1, name, edits - 1) || is_near(typed, name + 1, edits - 1) ||
                     is_near(typed + 1, name + 1, edits - 1));
}

int report_unknown_command(char *const *words)
{
    bool grouped = is_command_group(words[0]) && words[1];
    AUTO_FREE char *typed = xasprintf(grouped ? "%s %s" : "%s", words[0], words[1]);
    for (int edits = 1; edits <= MOST_TYPOS && strlen(typed) > 2 * (size_t)edits; edits++) {
        each_command (command) {
            if (is_near(typed, (*command)->name, edits)) {
                note("'%s' is not a command; did you mean '%s'?", typed, (*command)->name);
                return EXIT_USAGE;
            }
        }
    }
    note("'%s' is not a command; 'clrlens help' lists them", typed);
    return EXIT_USAGE;
}
