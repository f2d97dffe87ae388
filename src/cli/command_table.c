#include "base/span.h"
#include "cli/cli.h"
#include <stdlib.h>

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.inc"
#undef COMMAND

// In the order of a user's work. A command that is not named here follows those that are.
static size_t rank(const struct command *command)
{
    static const char *const order[] = {
        "record",         "report", "export",         "diff",          "trace",
        "cover",          "images", "symbols status", "symbols fetch", "symbols create",
        "symbols lookup", "ps",     "doctor",         "help"};
    size_t position = 0;
    while (position < COUNT_OF(order) && strcmp(order[position], command->name) != 0)
        position++;
    return position;
}

static int compare_commands(const void *left, const void *right)
{
    const struct command *a = *(const struct command *const *)left;
    const struct command *b = *(const struct command *const *)right;
    return rank(a) != rank(b) ? compare_u64(rank(a), rank(b)) : strcmp(a->name, b->name);
}

const struct command *const *all_commands(void)
{
#define COMMAND(name) &name##_command,
    static const struct command *commands[] = {
#include "command_list.inc"
        NULL};
#undef COMMAND
    static bool sorted;
    if (!sorted)
        qsort(commands, COUNT_OF(commands) - 1, sizeof(const struct command *), compare_commands);
    sorted = true;
    return commands;
}

// How many words of the command line spell `name`; 0 when they do not.
static int words_matched(const char *name, char *const *words)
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

const struct command *find_command(char *const *words, int *word_count)
{
    each_command (command)
        if ((*word_count = words_matched((*command)->name, words)))
            return *command;
    return NULL;
}

bool command_in_group(const struct command *command, const char *word)
{
    return strncmp(command->name, word, strlen(word)) == 0 && command->name[strlen(word)] == ' ';
}

bool is_command_group(const char *word)
{
    each_command (command)
        if (command_in_group(*command, word))
            return true;
    return false;
}
