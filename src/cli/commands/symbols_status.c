#include "base/text.h"
#include "cli/symbol_options.h"
#include "symbols/fetch.h"
#include "symbols/search.h"
#include "views/output.h"

// What the recording itself says about a module.
struct usage {
    bool sampled;
    bool has_lines;
};

static const char *const outcome_names[] = {
    [ATTEMPT_MATCHED] = "matched",
    [ATTEMPT_ABSENT] = "absent",
    [ATTEMPT_MISMATCHED] = "mismatched",
    [ATTEMPT_UNUSABLE] = "unusable",
};

// Paths come from the command line and the environment too, so they may not be UTF-8.
static void put_text(struct output *out, const char *key, const char *text)
{
    AUTO_BUFFER struct buffer valid = {0};
    text_append_utf8(&valid, span_of_string(text ? text : ""));
    if (text)
        json_put_string(&out->json, key, buffer_text(&valid));
    else
        json_put_null(&out->json, key);
}

static void write_attempt(struct output *out, const char *place, const char *outcome,
                          const char *reason)
{
    if (out->format == OUTPUT_TEXT) {
        output_line(out, "  %s: %s", place, *reason ? reason : "it matches");
        return;
    }
    json_open_object(&out->json, NULL);
    put_text(out, "place", place);
    put_text(out, "outcome", outcome);
    put_text(out, "reason", reason);
    json_close(&out->json);
}

static void write_attempts(struct output *out, const struct search_path *search,
                           const struct symbol_file *file)
{
    array_each (attempt, file->attempts)
        write_attempt(out, attempt->place, outcome_names[attempt->outcome], attempt->reason);
    array_each (place, search->places) {
        if (!place->cache || file->path || !file->wanted.key)
            continue;
        AUTO_BUFFER struct buffer url = {0};
        fetch_describe_request(place, &file->wanted, &url);
        write_attempt(out, buffer_text(&url), "not asked", "only `clrlens symbols fetch` asks");
    }
}

static void write_module(struct output *out, const struct search_path *search,
                         const struct profile_module *module, struct usage usage, bool *found)
{
    CLEANUP(symbol_file_deinit) struct symbol_file file;
    *found = symbol_file_find(&file, search, &module->identity, module->path, (struct span){0});
    if (out->format == OUTPUT_TEXT) {
        output_line(out, "%s%s%s", *module->path ? module->path : module->name,
                    usage.sampled ? "" : " (no samples)",
                    usage.has_lines ? " (its lines are in the recording)" : "");
        if (file.wanted.name)
            output_line(out, "  %s %s", *found ? "Has" : "Lacks", file.wanted.description);
        write_attempts(out, search, &file);
        output_blank_line(out);
        return;
    }
    json_open_object(&out->json, NULL);
    put_text(out, "name", module->name);
    put_text(out, "path", module->path);
    json_put_bool(&out->json, "sampled", usage.sampled);
    json_put_bool(&out->json, "lines_recorded", usage.has_lines);
    put_text(out, "wanted", file.wanted.name);
    put_text(out, "id", file.wanted.id);
    put_text(out, "key", file.wanted.key);
    put_text(out, "found", file.path);
    json_open_array(&out->json, "attempts");
    write_attempts(out, search, &file);
    json_close(&out->json);
    json_close(&out->json);
}

static struct usage *usage_by_module(const struct profile *profile)
{
    struct usage *usage = xcalloc(arrlenu(profile->modules), sizeof *usage);
    array_each (frame, profile->frames) {
        struct usage *module = &usage[profile->functions[frame->function].module];
        module->sampled = true;
        module->has_lines |= frame->line != 0;
    }
    return usage;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    CLEANUP(chosen_modules_deinit) struct chosen_modules chosen;
    if (!chosen_modules_init(&chosen, arguments, true, &error))
        return report_error(&error);
    AUTO_FREE struct usage *usage = usage_by_module(&chosen.profile);

    struct output out;
    output_init(&out, stdout, output_format_named(option_value(arguments, "format", "text")));
    if (out.format == OUTPUT_JSON)
        json_open_array(&out.json, "modules");
    size_t found_count = 0;
    array_each (index, chosen.indexes) {
        bool found;
        write_module(&out, &chosen.search, &chosen.profile.modules[*index], usage[*index], &found);
        found_count += found;
    }
    if (out.format == OUTPUT_JSON)
        json_close(&out.json);
    output_line(&out, "Symbol files were found for %zu of %zu modules.", found_count,
                arrlenu(chosen.indexes));
    output_finish(&out);
    return 0;
}

const struct command symbols_status_command = {
    .name = "symbols status",
    .summary = "Say which symbol files a recording wants, and where they were sought",
    .operands = "FILE",
    .description =
        "For each module of a recording, names the PDB or debug file that it wants, each "
        "place that was tried, and why the file there was not used. It does not use the "
        "network.",
    .options =
        (const struct option_spec[]){
            MODULE_OPTION,
            SYMBOL_PATH_OPTION,
            {"format", 0, "text|json", "how to print it (default: text)"},
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens symbols status app.clens --module Shop", "Why Shop.dll has no lines"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
