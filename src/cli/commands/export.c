#include "base/text.h"
#include "cli/input.h"
#include "os/terminal_size.h"
#include "views/exports.h"
#include "views/html/html.h"

// The first is the default.
static const struct format {
    const char *name;
    const char *suffix;
    export_writer *write;
    enum symbol_detail detail;
} formats[] = {
    {"html", ".html", export_html, SYMBOLS_SOURCES},
    {"folded", ".folded", export_folded, SYMBOLS_NAMES},
    {"pprof", ".pb.gz", export_pprof, SYMBOLS_LINES},
    {"speedscope", ".speedscope.json", export_speedscope, SYMBOLS_NAMES},
    {"firefox", ".firefox.json", export_firefox, SYMBOLS_LINES},
};

static const struct format *chosen_format(const struct arguments *arguments)
{
    const char *name = option_value(arguments, "format", NULL);
    const char *path = option_value(arguments, "output", NULL);
    if (!name && !path)
        return formats;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (name ? strcmp(name, format->name) == 0 : text_ends_with(path, format->suffix))
            return format;
    usage_error(arguments, "'%s' does not tell which format to write; give --format", path);
}

// The recording's name with the format's suffix, in the current folder.
static char *unused_name(const char *recording, const struct format *format)
{
    const char *name = input_is_stream(recording) ? "recording" : path_file_name(recording);
    const char *dot = strrchr(name, '.');
    int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    AUTO_FREE char *stem = xasprintf("%.*s", length, name);
    return file_unused_path(stem, format->suffix);
}

static int run(const struct arguments *arguments)
{
    const struct format *format = chosen_format(arguments);
    const char *path =
        option_value(arguments, "output", format->write == export_folded ? "-" : NULL);
    if (path && strcmp(path, "-") == 0 && format->write == export_pprof && terminal_width(stdout))
        usage_error(arguments, "pprof is binary, so it is not written to a terminal; give -o FILE");
    struct view_options options = {.lines = option_given(arguments, "lines"),
                                   .no_source = option_given(arguments, "no-source")};
    enum symbol_detail detail = format->detail;
    if (options.lines && detail < SYMBOLS_LINES)
        detail = SYMBOLS_LINES;
    if (options.no_source && detail > SYMBOLS_LINES)
        detail = SYMBOLS_LINES;
    struct error error;
    struct input input CLEANUP(input_deinit);
    if (!input_init(&input, arguments, arguments->operands[0], detail, &error) ||
        !view_has_samples(&input.view, &error))
        return report_error(&error);
    input.view.options = options;
    AUTO_FREE char *new_path = path ? NULL : unused_name(arguments->operands[0], format);
    struct output_file file CLEANUP(output_file_deinit);
    if (!output_beside_input(&file, arguments, path ? path : new_path, &error) ||
        !format->write(&input.view, file.stream, &error) || !output_file_commit(&file, &error))
        return report_error(&error);
    if (new_path)
        note("wrote %s", new_path);
    return 0;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a recording as a web page, or for another tool",
    .operands = "FILE",
    .description = "Converts a .clens recording or a .nettrace file. The page is one file that "
                   "makes no requests. "
                   "If the export fails, an earlier output file stays as it was.",
    .options =
        (const struct option_spec[]){
            {"format", 0, "html|folded|pprof|speedscope|firefox",
             "what to write (default: as the output's name says, or html)"},
            {"output", 'o', "FILE",
             "where to write it, or - for standard output (default: - for folded, otherwise a new "
             "file)"},
            SELECTION_OPTIONS,
            {"lines", 0, NULL, "end each frame with its source line, or else its IL offset"},
            {"no-source", 0, NULL, "leave source text out of the page"},
            SYMBOL_PATH_OPTION,
            SOURCE_PATH_OPTION,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens export app.clens -o app.html",
             "A page with a flame graph, source and a timeline"},
            {"clrlens export app.clens --format pprof --event alloc -o alloc.pb.gz",
             "Allocations, for go tool pprof"},
            {"clrlens export trace.nettrace --format speedscope",
             "Convert what dotnet-trace recorded"},
            {"clrlens export app.clens --format folded --lines | grep Cart.cs",
             "Stacks as lines of text"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
