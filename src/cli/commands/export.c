#include "cli/input.h"
#include "os/file.h"
#include "views/exports.h"

static const struct format {
    const char *name;
    export_writer *write;
    enum symbol_detail detail;
} formats[] = {
    {"folded", export_folded, SYMBOLS_NAMES},
};

static int run(const struct arguments *arguments)
{
    const struct format *format = formats;
    while (strcmp(format->name, option_value(arguments, "format", "folded")) != 0)
        format++;
    struct view_options options = {.lines = option_given(arguments, "lines"),
                                   .no_source = option_given(arguments, "no-source")};
    enum symbol_detail detail = format->detail;
    if (options.lines && detail < SYMBOLS_LINES)
        detail = SYMBOLS_LINES;
    struct error error;
    struct input input CLEANUP(input_deinit);
    if (!input_init(&input, arguments, arguments->operands[0], detail, &error) ||
        !view_has_samples(&input.view, &error))
        return report_error(&error);
    input.view.options = options;
    struct output_file file CLEANUP(output_file_deinit);
    if (!output_file_init(&file, option_value(arguments, "output", "-"), &error) ||
        !format->write(&input.view, file.stream, &error) || !output_file_commit(&file, &error))
        return report_error(&error);
    return 0;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a recording as a web page or for another tool",
    .operands = "FILE",
    .description = "Converts a .clens recording or a .nettrace file.",
    .options =
        (const struct option_spec[]){
            {"format", 0, "folded", "what to write"},
            {"output", 'o', "FILE", "where to write it; - is standard output"},
            SELECTION_OPTIONS,
            {"lines", 0, NULL, "end each frame with its source line, or else its IL offset"},
            {"no-source", 0, NULL, "leave source text out of the page"},
            SYMBOL_PATH_OPTION,
            SOURCE_PATH_OPTION,
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
