#include "base/buffer.h"
#include "base/table.h"
#include "cli/cli.h"
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>

enum {
    FIRST_LONG_CODE = 256
};

static int option_code(const struct command *command, const struct option_spec *spec)
{
    return spec->letter ? spec->letter : FIRST_LONG_CODE + (int)(spec - command->options);
}

static void check_choice(const struct arguments *arguments, const struct option_spec *spec,
                         const char *value)
{
    if (!spec->value || !strchr(spec->value, '|'))
        return;
    AUTO_FREE char *choices = xasprintf("|%s|", spec->value);
    AUTO_FREE char *wanted = xasprintf("|%s|", value);
    if (strchr(value, '|') || !strstr(choices, wanted))
        usage_error(arguments, "--%s takes %s, not '%s'", spec->name, spec->value, value);
}

static void accept_option(struct arguments *arguments, int code, const char *word)
{
    const struct command *command = arguments->command;
    if (code == 'h') {
        print_command_help(command);
        exit(0);
    }
    if (code == ':')
        usage_error(arguments, "%s needs a value", word);
    each_option (spec, command) {
        if (option_code(command, spec) != code)
            continue;
        check_choice(arguments, spec, optarg);
        arrput(arguments->options, ((struct given_option){spec->name, optarg ? optarg : ""}));
        return;
    }
    if (optopt > 0 && optopt < FIRST_LONG_CODE && strncmp(word, "--", 2) != 0)
        usage_error(arguments, "-%c is not an option of '%s'", optopt, command->name);
    usage_error(arguments, "%s is not an option of '%s'", word, command->name);
}

void arguments_init(struct arguments *arguments, const struct command *command, int argc,
                    char **argv)
{
    *arguments = (struct arguments){.command = command};
    AUTO_ARRAY struct option *table = NULL;
    struct buffer letters AUTO_BUFFER = {0};
    buffer_string(&letters, command->runs_program ? "+:h" : ":h");
    each_option (spec, command) {
        int takes = spec->value ? required_argument : no_argument;
        arrput(table, ((struct option){spec->name, takes, NULL, option_code(command, spec)}));
        if (spec->letter)
            buffer_printf(&letters, "%c%s", spec->letter, spec->value ? ":" : "");
    }
    arrput(table, ((struct option){"help", no_argument, NULL, 'h'}));
    arrput(table, ((struct option){0}));

    for (int code; (code = getopt_long(argc, argv, buffer_text(&letters), table, NULL)) != -1;)
        accept_option(arguments, code, argv[optind - 1]);
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    if (arguments->operand_count < command->min_operands)
        usage_error(arguments, "'%s' needs %s", command->name, command->operands);
    if (!command->runs_program && arguments->operand_count > command->max_operands)
        usage_error(arguments, "unexpected '%s'", arguments->operands[command->max_operands]);
}

void arguments_deinit(struct arguments *arguments)
{
    arrfree(arguments->options);
}

const char *option_value(const struct arguments *arguments, const char *name, const char *fallback)
{
    array_each (option, arguments->options)
        if (strcmp(option->name, name) == 0)
            fallback = option->value;
    return fallback;
}

bool option_given(const struct arguments *arguments, const char *name)
{
    return option_value(arguments, name, NULL) != NULL;
}

const char **option_values(const struct arguments *arguments, const char *name)
{
    const char **values = NULL;
    array_each (option, arguments->options)
        if (strcmp(option->name, name) == 0)
            arrput(values, option->value);
    return values;
}

// Reads a plain decimal number such as "1.5", and returns what follows it, or NULL.
static const char *read_decimal(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && end == text + strspn(text, "0123456789.") ? end : NULL;
}

uint64_t option_number(const struct arguments *arguments, const char *name, uint64_t lowest,
                       uint64_t highest, uint64_t fallback)
{
    const char *text = option_value(arguments, name, NULL);
    if (!text)
        return fallback;
    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno || value < lowest || value > highest)
        usage_error(arguments,
                    "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
                    lowest, highest, text);
    return value;
}

uint64_t option_duration(const struct arguments *arguments, const char *name, uint64_t fallback)
{
    static const struct {
        const char *suffix;
        double nanoseconds;
    } units[] = {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    const char *text = option_value(arguments, name, NULL);
    if (!text)
        return fallback;
    double value;
    const char *suffix = read_decimal(text, &value);
    for (size_t i = 0; suffix && i < COUNT_OF(units); i++)
        if (strcmp(suffix, units[i].suffix) == 0 && value * units[i].nanoseconds < 1e18)
            return (uint64_t)(value * units[i].nanoseconds);
    usage_error(arguments, "--%s takes a time such as 250ms, 30s or 2m, not '%s'", name, text);
}

double option_percent(const struct arguments *arguments, const char *name, double fallback)
{
    const char *text = option_value(arguments, name, NULL);
    if (!text)
        return fallback;
    double value;
    const char *suffix = read_decimal(text, &value);
    if (!suffix || (*suffix && strcmp(suffix, "%") != 0))
        usage_error(arguments, "--%s takes a percentage such as 5%%, not '%s'", name, text);
    return value;
}
