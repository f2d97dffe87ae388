#include "base/table.h"
#include "base/text.h"
#include "cli/command.h"
#include "os/target.h"
#include "views/output.h"

static void add_row(struct table *table, const struct target *target)
{
    struct buffer command AUTO_BUFFER = {0};
    array_each (word, target->command) {
        buffer_string(&command, command.size ? " " : "");
        text_append_shell_word(&command, *word);
    }
    table_number(table, target->pid);
    table_printf(table, "%s", target->user);
    if (target->runtime)
        table_printf(table, "%s", target->runtime);
    else
        table_blank(table);
    table_text(table, target->state == TARGET_READY     ? "ready"
                      : target->state == TARGET_FOREIGN ? "another user's"
                                                        : "diagnostics off");
    table_printf(table, "%s", buffer_text(&command));
}

static int run(const struct arguments *arguments)
{
    static const struct column columns[] = {{"pid", "PID", COLUMN_ID},
                                            {"user", "User", COLUMN_TEXT},
                                            {"runtime", ".NET", COLUMN_TEXT},
                                            {"state", "State", COLUMN_TEXT},
                                            {"command", "Command", COLUMN_TEXT}};
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    AUTO_ARRAY uint32_t *pids = target_list_pids();
    bool found_any = false;
    array_each (pid, pids) {
        struct target target CLEANUP(target_deinit);
        target_init(&target, *pid);
        if (target.state == TARGET_MISSING || target.state == TARGET_NOT_DOTNET)
            continue;
        add_row(&table, &target);
        found_any = true;
    }
    struct output out;
    output_init(&out, stdout, output_format_named(option_value(arguments, "format", "text")));
    if (found_any || out.format != OUTPUT_TEXT)
        output_table(&out, "processes", &table);
    else
        note("no .NET process is running");
    output_finish(&out);
    return 0;
}

const struct command ps_command = {
    .name = "ps",
    .summary = "List the running .NET processes",
    .operands = "",
    .description = "Lists the processes that run .NET 8 or later, those in containers too, and "
                   "says whether 'clrlens record --pid' can attach to each. It disturbs none.",
    .options =
        (const struct option_spec[]){
            {"format", 0, "text|json|csv", "how to print it (default: text)"}, {0}},
    .examples = (const struct example[]){{"clrlens ps", "Find the process to attach to"}, {0}},
    .run = run};
