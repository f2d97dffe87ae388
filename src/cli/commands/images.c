#include "cli/input.h"
#include "views/report_images.h"

static int run(const struct arguments *arguments)
{
    struct error error;
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    if (!profile_load(arguments->operands[0], &profile, &error))
        return report_error(&error);
    struct output out;
    output_init(&out, stdout, output_format_named(option_value(arguments, "format", "text")));
    if (!report_images(&profile, option_value(arguments, "module", NULL),
                       option_given(arguments, "methods"), &out, &error)) {
        buffer_deinit(&out.json.text);
        return report_error(&error);
    }
    output_finish(&out);
    return 0;
}

const struct command images_command = {
    .name = "images",
    .summary = "Say which native images ran, and why the others did not",
    .operands = "FILE",
    .description = "Gives each .NET module of a recording one verdict on its precompiled "
                   "(ReadyToRun) code: used, refused with the reason and the remedy, or none. It "
                   "counts the methods that ran precompiled, were rejected, or had to be compiled.",
    .options =
        (const struct option_spec[]){
            {"methods", 0, NULL, "also list each module's methods"},
            {"module", 'm', "PATTERN", "only modules whose name holds PATTERN"},
            {"format", 0, "text|json", "how to print it (default: text)"},
            {0}},
    .examples = (const struct example[]){{"clrlens images app.clens", "One verdict a module"},
                                         {"clrlens images app.clens --methods --module Shop",
                                          "What the JIT had to compile for Shop.dll"},
                                         {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
