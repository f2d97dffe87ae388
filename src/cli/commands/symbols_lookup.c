#include "base/table.h"
#include "base/text.h"
#include "cli/image_options.h"
#include "views/output.h"
#include <ctype.h>
#include <errno.h>

struct answer {
    uint32_t rva;
    struct precompiled_code code;
    struct buffer name;
    int32_t il_offset;
    bool has_line;
    struct source_line line;
};

static uint32_t parse_rva(const struct arguments *arguments, const char *text)
{
    char *end;
    errno = 0;
    unsigned long long value = strtoull(text, &end, 16);
    if (!isxdigit((unsigned char)*text) || *end || errno || value > UINT32_MAX)
        usage_error(arguments,
                    "\"%s\" is not an RVA: give the offset from the start of the loaded image, "
                    "in hexadecimal, such as 0x10a40",
                    text);
    return (uint32_t)value;
}

static void look_up(struct image_set *set, struct managed_image *image, struct answer *answer)
{
    AUTO_BUFFER struct buffer name = {0};
    managed_image_find_code(image, answer->rva, &answer->code);
    if (answer->code.kind == PRECOMPILED_METHOD)
        managed_image_code_name(image, &answer->code, NAME_SHORT, &name);
    else
        buffer_string(&name, answer->code.kind == PRECOMPILED_STUB ? "[stub]" : "[unknown]");
    text_append_printable(&answer->name, buffer_text(&name));
    answer->il_offset = managed_image_il_offset(image, &answer->code, answer->rva);
    answer->has_line = answer->il_offset != NO_IL_OFFSET &&
                       image_set_find_line(set, &answer->code, answer->il_offset, &answer->line);
}

static void print_text(const struct answer *answer)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "0x%x\t%s", answer->rva, buffer_text(&answer->name));
    if (answer->has_line) {
        buffer_string(&text, "\t");
        text_append_printable(&text, answer->line.file);
        buffer_printf(&text, ":%u", answer->line.line);
    } else if (answer->il_offset != NO_IL_OFFSET) {
        buffer_printf(&text, "\tIL_%04x", (unsigned)answer->il_offset);
    }
    puts(text.data);
}

static void print_json(struct json_writer *json, const struct answer *answer)
{
    json_open_object(json, NULL);
    json_put_number(json, "rva", answer->rva);
    json_put_string(json, "name", buffer_text(&answer->name));
    if (answer->code.kind == PRECOMPILED_METHOD)
        json_put_number(json, "method_rva", answer->code.method_rva);
    if (answer->code.definer)
        json_put_number(json, "token", answer->code.token);
    if (answer->il_offset != NO_IL_OFFSET)
        json_put_signed(json, "il_offset", answer->il_offset);
    if (answer->has_line) {
        json_put_string(json, "file", answer->line.file);
        json_put_number(json, "line", answer->line.line);
    }
    json_close(json);
}

// Gives how many of the addresses are in no code.
static size_t print_answers(struct image_set *set, struct managed_image *image,
                            const uint32_t *rvas, enum output_format format)
{
    struct output out;
    output_init(&out, stdout, format);
    bool as_json = format == OUTPUT_JSON;
    if (as_json)
        json_open_array(&out.json, "addresses");
    size_t unknown = 0;
    array_each (rva, rvas) {
        struct answer answer = {.rva = *rva};
        look_up(set, image, &answer);
        if (as_json)
            print_json(&out.json, &answer);
        else
            print_text(&answer);
        unknown += answer.code.kind == PRECOMPILED_NONE;
        buffer_deinit(&answer.name);
    }
    if (as_json)
        json_close(&out.json);
    output_finish(&out);
    return unknown;
}

static int run(const struct arguments *arguments)
{
    AUTO_ARRAY uint32_t *rvas = NULL;
    for (char **text = arguments->operands + 1; *text; text++)
        arrput(rvas, parse_rva(arguments, *text));
    CLEANUP(image_options_deinit) struct image_options options;
    image_options_init(&options, arguments);
    CLEANUP(image_set_deinit) struct image_set set;
    image_set_init(&set, arguments->operands[0], options.references, &options.pdb_search);
    if (set.bundle_file) {
        note("%s is a single-file application, and each of its assemblies has RVAs of its own: "
             "give the assembly's file",
             set.bundle_file->path);
        return EXIT_ERROR;
    }
    struct error error;
    struct set_image *file = image_set_code_holder(&set, set.inputs[0], &error);
    if (!file)
        return report_error(&error);
    if (file != set.inputs[0])
        note("%s has its code in %s, so the RVAs are taken as that image's", set.inputs[0]->path,
             file->path);

    size_t unknown = print_answers(&set, file->image, rvas,
                                   output_format_named(option_value(arguments, "format", "text")));
    bool lines_are_fine = explain_missing_lines(&options, &set);
    if (unknown)
        note("%zu of %zu addresses are not in the precompiled code of %s", unknown, arrlenu(rvas),
             file->path);
    return unknown || !lines_are_fine ? EXIT_ERROR : 0;
}

const struct command symbols_lookup_command = {
    .name = "symbols lookup",
    .summary = "Turn addresses in a precompiled image into methods and lines",
    .operands = "IMAGE RVA...",
    .description =
        "Prints a line for each RVA, with tabs between the RVA, the method, and the file and line "
        "or else the IL offset. An RVA is an offset from the start of the loaded image, in "
        "hexadecimal. The exit code is 1 if one is in no code.",
    .options =
        (const struct option_spec[]){
            {"format", 0, "text|json", "the form of the output (default: text)"},
            LINES_OPTION,
            REFERENCE_OPTION,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens symbols lookup App.dll 0x10a40 0x10b12", "Name two addresses"},
            {0},
        },
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};
