#include "base/text.h"
#include "cli/symbol_options.h"
#include "os/terminal_size.h"
#include "symbols/fetch.h"
#include "symbols/search.h"
#include "views/text_layout.h"
#include "views/units.h"
#include <time.h>

enum {
    SECONDS_BETWEEN_LINES = 5
};

// A terminal gets one line that is drawn over; a log gets a line every few seconds.
struct meter {
    bool quiet;
    size_t width; // of the terminal, or 0
    struct buffer label;
    bool drawn;
    uint64_t shown;
    time_t last_line;
};

struct tally {
    size_t present, stored, absent, failed;
};

static void erase_meter(struct meter *meter)
{
    if (meter->drawn)
        fprintf(stderr, "\r%*s\r", (int)meter->width - 1, "");
    meter->drawn = false;
}

static void show_progress(void *context, uint64_t received, uint64_t total)
{
    struct meter *meter = context;
    uint64_t step = received >> 16;
    if (meter->quiet || (meter->width ? meter->drawn && step == meter->shown
                                      : time(NULL) < meter->last_line + SECONDS_BETWEEN_LINES))
        return;
    AUTO_BUFFER struct buffer line = {0};
    buffer_printf(&line, "%s: %s", buffer_text(&meter->label), quantity(UNIT_BYTES, received).text);
    if (total)
        buffer_printf(&line, " of %s", quantity(UNIT_BYTES, total).text);
    meter->shown = step;
    meter->last_line = time(NULL);
    if (!meter->width) {
        note("%s", buffer_text(&line));
        return;
    }
    text_elide(&line, meter->width - 1);
    erase_meter(meter);
    fputs(buffer_text(&line), stderr);
    meter->drawn = true;
}

static void show_problem(void *context, const char *words)
{
    erase_meter(context);
    note("%s", words);
}

static void start_item(struct meter *meter, size_t number, size_t count, const char *name)
{
    buffer_truncate(&meter->label, 0);
    buffer_printf(&meter->label, "[%zu/%zu] ", number, count);
    text_append_printable(&meter->label, name);
    meter->last_line = time(NULL);
}

static void finish_item(struct meter *meter, enum fetch_outcome outcome, const char *stored,
                        struct tally *tally)
{
    erase_meter(meter);
    tally->stored += outcome == FETCH_STORED;
    tally->absent += outcome == FETCH_ABSENT;
    tally->failed += outcome == FETCH_FAILED;
    const char *label = buffer_text(&meter->label);
    if (!meter->quiet && outcome == FETCH_STORED)
        note("%s: saved%s%s", label, *stored ? " as " : "", stored);
    else if (!meter->quiet)
        note("%s: %s", label, outcome == FETCH_ABSENT ? "no server has it" : "not fetched");
}

static struct tally fetch_modules(struct fetcher *fetcher, struct meter *meter,
                                  const struct search_path *search, const struct profile *profile,
                                  const uint32_t *chosen)
{
    struct tally tally = {0};
    for (size_t i = 0; i < arrlenu(chosen); i++) {
        const struct profile_module *module = &profile->modules[chosen[i]];
        CLEANUP(symbol_file_deinit) struct symbol_file file;
        bool found =
            symbol_file_find(&file, search, &module->identity, module->path, (struct span){0});
        tally.present += found;
        if (found || !file.wanted.key)
            continue;
        start_item(meter, i + 1, arrlenu(chosen), file.wanted.name);
        AUTO_BUFFER struct buffer stored = {0};
        enum fetch_outcome outcome =
            fetch_symbol_file(fetcher, &module->identity, &file.wanted, &stored);
        finish_item(meter, outcome, buffer_text(&stored), &tally);
    }
    return tally;
}

static struct tally fetch_sources(struct fetcher *fetcher, struct meter *meter,
                                  const struct profile_symbols *symbols, const uint32_t *chosen)
{
    struct tally tally = {0};
    AUTO_ARRAY const struct profile_source **linked = NULL;
    array_each (module, chosen) {
        array_each (source, symbols->sources) {
            tally.present += source->module == *module && source->text;
            if (source->module == *module && *source->link)
                arrput(linked, source);
        }
    }
    for (size_t i = 0; i < arrlenu(linked); i++) {
        start_item(meter, i + 1, arrlenu(linked), linked[i]->file);
        finish_item(meter, fetch_source(fetcher, linked[i]->link, linked[i]->hash), "", &tally);
    }
    return tally;
}

// False when a download failed. That no server has a file is no failure: most programs' are
// private.
static bool sum_up(const struct meter *meter, const char *what, struct tally tally)
{
    if (!meter->quiet)
        note("%s: %zu fetched, %zu already here, %zu on no server, %zu failed", what, tally.stored,
             tally.present, tally.absent, tally.failed);
    return tally.failed == 0;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    CLEANUP(chosen_modules_deinit) struct chosen_modules chosen;
    if (!chosen_modules_init(&chosen, arguments, option_given(arguments, "all"), &error))
        return report_error(&error);
    struct meter meter = {option_given(arguments, "quiet"), terminal_width(stderr)};
    struct fetcher *fetcher = fetcher_new(
        &chosen.search, (struct fetch_listener){show_progress, show_problem, &meter}, &error);
    if (!fetcher)
        return report_error(&error);

    bool whole =
        sum_up(&meter, "symbol files",
               fetch_modules(fetcher, &meter, &chosen.search, &chosen.profile, chosen.indexes));
    if (option_given(arguments, "sources")) {
        CLEANUP(profile_symbols_deinit) struct profile_symbols symbols;
        symbolize_as_asked(arguments, &chosen.profile, SYMBOLS_SOURCES, NULL, &symbols);
        whole &= sum_up(&meter, "source files",
                        fetch_sources(fetcher, &meter, &symbols, chosen.indexes));
    }
    fetcher_free(fetcher);
    buffer_deinit(&meter.label);
    return whole ? 0 : EXIT_ERROR;
}

const struct command symbols_fetch_command = {
    .name = "symbols fetch",
    .summary = "Download the symbol files that a recording lacks",
    .operands = "FILE",
    .description =
        "Asks symbol servers for the PDBs and native debug files of the sampled modules, "
        "the runtime's included, and keeps them in the cache, where every later command "
        "finds them. If the symbol path names no server, it asks Microsoft's and NuGet's "
        "public ones, which then learn the names and IDs of the files.",
    .options =
        (const struct option_spec[]){
            MODULE_OPTION,
            {"all", 0, NULL, "also the modules that have no samples"},
            {"sources", 0, NULL,
             "also download missing source from the addresses that the PDBs give (Source Link)"},
            SYMBOL_PATH_OPTION,
            SOURCE_PATH_OPTION,
            {"quiet", 'q', NULL, "print only failures"},
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens symbols fetch app.clens --sources",
             "Lines and source for the framework, and names for the runtime"},
            {"clrlens symbols fetch app.clens --symbol-path 'srv*https://symbols.example.com'",
             "Ask only your own server"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
