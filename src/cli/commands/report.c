#include "cli/input.h"
#include "views/reports.h"

static const struct report {
    const char *name;
    report_writer *write;
    enum symbol_detail detail;
    size_t text_rows; // the default of --top for text
    bool without_samples;
} reports[] = {
    {"functions", report_functions, SYMBOLS_NAMES, 40},
    {"modules", report_modules, SYMBOLS_NAMES, 40},
    {"tree", report_tree, SYMBOLS_NAMES},
    {"callers", report_callers, SYMBOLS_NAMES},
    {"lines", report_lines, SYMBOLS_SOURCES, 20},
    {"threads", report_threads, SYMBOLS_NAMES, 40},
    {"runtime", report_runtime, SYMBOLS_NAMES, 10, .without_samples = true},
};

static int run(const struct arguments *arguments)
{
    const struct report *report = reports;
    while (strcmp(report->name, option_value(arguments, "view", "functions")) != 0)
        report++;
    enum output_format format = output_format_named(option_value(arguments, "format", "text"));
    bool text = format == OUTPUT_TEXT;
    struct view_options options = {
        .top = option_number(arguments, "top", 0, UINT32_MAX, text ? report->text_rows : 0),
        .min_percent = option_percent(arguments, "min", text ? 0.5 : 0.01),
    };
    struct error error;
    struct input input CLEANUP(input_deinit);
    if (!input_init(&input, arguments, arguments->operands[0], report->detail, &error) ||
        (!report->without_samples && !view_has_samples(&input.view, &error)))
        return report_error(&error);
    input.view.options = options;
    struct output out;
    output_init(&out, stdout, format);
    if (!report->write(&input.view, &out, &error)) {
        buffer_deinit(&out.json.text);
        return report_error(&error);
    }
    output_finish(&out);
    return 0;
}

const struct command report_command = {
    .name = "report",
    .summary = "Print where the time went",
    .operands = "FILE",
    .description =
        "Prints one view of a .clens recording or a .nettrace file. Self is what a function "
        "used itself; total includes all that it called, and counts recursion once.",
    .options =
        (const struct option_spec[]){
            {"view", 'v', "functions|modules|tree|callers|lines|threads|runtime",
             "what to show (default: functions)"},
            SELECTION_OPTIONS,
            {"format", 0, "text|json|csv", "how to print it (default: text)"},
            {"top", 'n', "N",
             "at most N rows of a table, or 0 for all (default: a screenful of text, and all of "
             "JSON and CSV)"},
            {"min", 0, "PERCENT",
             "leave out smaller branches of a tree (default: 0.5% in text, otherwise 0.01%)"},
            SYMBOL_PATH_OPTION,
            SOURCE_PATH_OPTION,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens report app.clens", "The functions that used the most CPU time"},
            {"clrlens report app.clens --view callers --function Cart.Total", "Who calls a method"},
            {"clrlens report app.clens --event alloc --from 10s",
             "What was allocated after the warm-up"},
            {"clrlens report app.clens --view modules --format json",
             "Time by module, for a script"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
