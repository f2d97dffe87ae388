#include "base/buffer.h"
#include "cli/cli.h"

static bool has_choices(const struct option_spec *option)
{
    return option->value && strchr(option->value, '|');
}

static bool takes_path(const struct option_spec *option)
{
    return option->value && (strstr(option->value, "FILE") || strstr(option->value, "DIR") ||
                             strstr(option->value, "PATH") || strstr(option->value, "OUT"));
}

static void print_choices(const char *choices)
{
    for (; *choices; choices++)
        putchar(*choices == '|' ? ' ' : *choices);
}

// For inside single quotes, with a backslash before each character of `special`.
static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static int first_word_length(const struct command *command)
{
    return (int)strcspn(command->name, " ");
}

// The second word of its name, or NULL.
static const char *second_word(const struct command *command)
{
    const char *space = strchr(command->name, ' ');
    return space ? space + 1 : NULL;
}

// The commands of a group are listed together.
static bool starts_group(const struct command *const *command)
{
    return command == all_commands() || strncmp(command[-1]->name, (*command)->name,
                                                (size_t)first_word_length(*command) + 1) != 0;
}

// The only words that may be its operand, as "bash|zsh"; NULL when those are files.
static const char *operand_choices(const struct command *command)
{
    const char *operands = command->operands;
    return operands && strchr(operands, '|') && !strchr(operands, ' ') ? operands : NULL;
}

// One arm of a `case` on the first two words, in bash and zsh alike.
static void print_case(const struct command *command)
{
    printf("    \"%s%s\"*)\n", command->name, second_word(command) ? "" : " ");
}

static void print_bash_command(const struct command *command)
{
    print_case(command);
    fputs("        options='--help", stdout);
    each_option (option, command)
        printf(" --%s", option->name);
    fputs("' words='", stdout);
    print_choices(operand_choices(command) ? operand_choices(command) : "");
    puts("'\n        case $previous in");
    each_option (option, command) {
        if (!option->value || takes_path(option))
            continue;
        printf("        --%s", option->name);
        if (option->letter)
            printf(" | -%c", option->letter);
        fputs(") options='' words='", stdout);
        print_choices(has_choices(option) ? option->value : " ");
        puts("' ;;");
    }
    puts("        esac ;;");
}

static void print_bash(void)
{
    puts("_clrlens() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
         "    local options='' words='' word\n"
         "    COMPREPLY=()\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    [[ $current == = ]] && current=''\n"
         "    if [[ $previous == -- ]]; then\n"
         "        mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
         "        return\n"
         "    fi\n"
         "    for word in \"${COMP_WORDS[@]:0:COMP_CWORD}\"; do [[ $word == -- ]] && return; done\n"
         "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in");
    fputs("    \" \" | \"help \")\n        options='--help --version' words='", stdout);
    each_command (command)
        if (starts_group(command))
            printf("%.*s ", first_word_length(*command), (*command)->name);
    puts("' ;;");
    each_command (command) {
        if (second_word(*command) && starts_group(command)) {
            printf("    \"%.*s \")\n        words='", first_word_length(*command),
                   (*command)->name);
            for (size_t i = 0; command[i] && (!i || !starts_group(command + i)); i++)
                printf("%s ", second_word(command[i]));
            puts("' ;;");
        }
        print_bash_command(*command);
    }
    puts("    esac\n"
         "    [[ $current == -* ]] && words=$options\n"
         "    [[ -n $words ]] && compopt +o default 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "}\n"
         "complete -o default -F _clrlens clrlens");
}

static void print_zsh_option(const struct option_spec *option)
{
    if (option->letter)
        printf("            '*'{-%c%s,--%s%s}'[", option->letter, option->value ? "+" : "",
               option->name, option->value ? "=" : "");
    else
        printf("            '*--%s%s[", option->name, option->value ? "=" : "");
    print_escaped(option->help, "[]\\");
    putchar(']');
    if (has_choices(option)) {
        printf(":%s:(", option->name);
        print_choices(option->value);
        putchar(')');
    } else if (option->value) {
        printf(":%s:%s", option->name, takes_path(option) ? "_files" : " ");
    }
    puts("' \\");
}

static void print_zsh_command(const struct command *command)
{
    print_case(command);
    int words = second_word(command) ? 2 : 1;
    printf("        shift %d words; (( CURRENT -= %d ))\n        _arguments -S \\\n", words, words);
    each_option (option, command)
        print_zsh_option(option);
    fputs("            '--help[print help]'", stdout);
    if (operand_choices(command)) {
        fputs(" ':choice:(", stdout);
        print_choices(command->operands);
        fputs(")'", stdout);
    } else if (command->runs_program) {
        fputs(" '*:::program:_normal'", stdout);
    } else if (command->max_operands) {
        fputs(" '*:file:_files'", stdout);
    }
    puts(" ;;");
}

static void print_zsh_entry(const char *word, int length, const char *summary)
{
    printf("            '%.*s:", length, word);
    print_escaped(summary, "");
    puts("'");
}

static void print_zsh(void)
{
    puts("#compdef clrlens\n_clrlens() {\n    local -a entries\n"
         "    case \"${(j: :)words[2,CURRENT-1]} \" in\n    \" \" | \"help \")\n        entries=(");
    each_command (command)
        if (starts_group(command))
            print_zsh_entry((*command)->name, first_word_length(*command),
                            second_word(*command) ? "" : (*command)->summary);
    puts("        )\n        _describe command entries ;;");
    each_command (command) {
        if (second_word(*command) && starts_group(command)) {
            printf("    \"%.*s \")\n        entries=(\n", first_word_length(*command),
                   (*command)->name);
            for (size_t i = 0; command[i] && (!i || !starts_group(command + i)); i++)
                print_zsh_entry(second_word(command[i]), -1, command[i]->summary);
            puts("        )\n        _describe command entries ;;");
        }
        print_zsh_command(*command);
    }
    puts("    esac\n}\n"
         "if [[ $funcstack[1] == _clrlens ]]; then _clrlens \"$@\"; else compdef _clrlens clrlens; "
         "fi");
}

static void print_fish_description(const char *text)
{
    fputs(" -d '", stdout);
    print_escaped(text, "\\");
    puts("'");
}

static void print_fish_command(const struct command *command)
{
    if (operand_choices(command)) {
        printf("complete -c clrlens -n '__clrlens_in %s' -f -a '", command->name);
        print_choices(command->operands);
        puts("'");
    }
    each_option (option, command) {
        printf("complete -c clrlens -n '__clrlens_in %s' -l %s", command->name, option->name);
        if (option->letter)
            printf(" -s %c", option->letter);
        if (option->value)
            fputs(takes_path(option) ? " -r" : " -x", stdout);
        if (has_choices(option)) {
            fputs(" -a '", stdout);
            print_choices(option->value);
            putchar('\'');
        }
        print_fish_description(option->help);
    }
}

static void print_fish(void)
{
    puts("function __clrlens_at\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2..]\" = \"$argv\"\n"
         "end\n"
         "function __clrlens_in\n"
         "    set -l words (commandline -opc)\n"
         "    not contains -- -- $words; and string match -q -- \"$argv *\" \"$words[2..] \"\n"
         "end\n"
         "complete -c clrlens -l help -s h -d 'print help'");
    each_command (command) {
        int length = first_word_length(*command);
        const char *name = (*command)->name;
        if (starts_group(command)) {
            printf("complete -c clrlens -n '__clrlens_at; or __clrlens_at help' -f -a %.*s", length,
                   name);
            print_fish_description(second_word(*command) ? "" : (*command)->summary);
        }
        if (second_word(*command)) {
            printf("complete -c clrlens -n '__clrlens_at %.*s' -f -a %s", length, name,
                   second_word(*command));
            print_fish_description((*command)->summary);
        }
        print_fish_command(*command);
    }
}

static int run(const struct arguments *arguments)
{
    const char *shell = arguments->operands[0];
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else if (strcmp(shell, "fish") == 0)
        print_fish();
    else
        usage_error(arguments, "there are completions for bash, zsh and fish, not '%s'", shell);
    return 0;
}

const struct command completions_command = {
    .name = "completions",
    .summary = "Print a shell's completion script",
    .operands = "bash|zsh|fish",
    .description =
        "Prints a script that teaches the shell to complete commands, options and their values.",
    .examples = (const struct example[]){{"source <(clrlens completions bash)",
                                          "In bash; the same with zsh"},
                                         {"clrlens completions fish | source", "In fish"},
                                         {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
