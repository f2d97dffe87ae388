#include "base/pattern.h"
#include "cli/instrumenting.h"
#include "os/clock.h"
#include "os/same_file.h"
#include "views/coverage/gather.h"
#include "views/coverage/reports.h"
#include "views/html/html.h"
#include <inttypes.h>

enum {
    PASSED_OVER_SHOWN = 12,
    NOT_MEASURED_SHOWN = 5
};

// A file's name picks the first format whose pattern fits.
static const struct format {
    const char *name, *pattern, *extension;
    coverage_writer *write;
} formats[] = {
    {"opencover", "*opencover.xml", ".opencover.xml", coverage_write_opencover},
    {"cobertura", "*.xml", ".cobertura.xml", coverage_write_cobertura},
    {"lcov", "*.lcov", ".info", coverage_write_lcov},
    {"lcov", "*.info", ".info", coverage_write_lcov},
    {"html", "*.html", ".html", coverage_write_html},
    {"json", "*.json", ".json", coverage_write_json},
};

struct report {
    const struct format *format;
    char *path;
};

static const struct format *format_for(const struct arguments *arguments, const char *name,
                                       const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (name ? strcmp(name, formats[i].name) == 0 : pattern_matches(formats[i].pattern, path))
            return &formats[i];
    usage_error(arguments, "the name %s does not tell its format; add --format", path);
}

static char *unused_name(const char *extension)
{
    char *name = xasprintf("coverage%s", extension);
    for (unsigned number = 2; file_exists(name) || folder_exists(name); number++) {
        free(name);
        name = xasprintf("coverage-%u%s", number, extension);
    }
    return name;
}

// The first --format goes with the first --output, and so on.
static struct report *choose_reports(const struct arguments *arguments)
{
    AUTO_ARRAY const char **names = option_values(arguments, "format");
    AUTO_ARRAY const char **paths = option_values(arguments, "output");
    struct report *reports = NULL;
    for (size_t i = 0; i < max_u64(arrlenu(names), arrlenu(paths)); i++) {
        const char *path = i < arrlenu(paths) ? paths[i] : NULL;
        const struct format *format =
            format_for(arguments, i < arrlenu(names) ? names[i] : NULL, path);
        struct report report = {format, path ? xstrdup(path) : unused_name(format->extension)};
        arrput(reports, report);
    }
    return reports;
}

static void free_reports(struct report **reports)
{
    array_each (report, *reports)
        free(report->path);
    arrfree(*reports);
}

static bool write_report(const struct report *report, const struct coverage *coverage,
                         struct error *error)
{
    struct output_file file CLEANUP(output_file_deinit);
    if (!output_file_init(&file, report->path, error))
        return false;
    report->format->write(coverage, file.stream);
    return output_file_commit(&file, error);
}

static bool merge_earlier(const struct arguments *arguments, struct coverage *coverage,
                          struct error *error)
{
    AUTO_ARRAY const char **paths = option_values(arguments, "merge-with");
    array_each (path, paths) {
        struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
        if (!mapped_file_init(&file, *path, error))
            return false;
        if (!coverage_add_json(coverage, file.bytes, error))
            return error_prefix(error, "cannot merge %s", *path);
    }
    return true;
}

// A report that was to replace a file that could not be merged takes a new name instead.
static void spare_merged_files(const struct arguments *arguments, struct report *reports)
{
    AUTO_ARRAY const char **paths = option_values(arguments, "merge-with");
    array_each (report, reports)
        array_each (path, paths)
            if (same_file(report->path, *path)) {
                free(report->path);
                report->path = unused_name(report->format->extension);
            }
}

// What can fail after a long run is tried before it too.
static bool check_files(const struct arguments *arguments, const struct report *reports,
                        struct error *error)
{
    array_each (report, reports) {
        struct output_file file CLEANUP(output_file_deinit) = {0};
        // Opening and closing a named pipe would tell its reader that all has been written.
        if (file_exists(report->path) ? !file_is_writable(report->path, error)
                                      : !output_file_init(&file, report->path, error))
            return false;
    }
    struct coverage trial CLEANUP(coverage_deinit) = {0};
    return !arguments->operand_count || merge_earlier(arguments, &trial, error);
}

static void add_patterns(struct pattern_list *list, const struct arguments *arguments,
                         const char *option)
{
    AUTO_ARRAY const char **values = option_values(arguments, option);
    array_each (value, values)
        pattern_list_add(list, *value, false);
}

static bool check_matched(const struct pattern_list *list, const char *option, const char *what)
{
    bool all = true;
    for (size_t i = 0; i < arrlenu(list->patterns); i++)
        if (!list->matched[i]) {
            note("--%s '%s' matches no %s of the covered modules", option, list->patterns[i], what);
            all = false;
        }
    return all;
}

// Lists every module that was passed over, or only the user's own.
static void explain_passed_over(const struct cover *cover, bool all)
{
    struct {
        char *key;
        bool value;
    } *said = NULL;
    sh_new_arena(said);
    array_each (module, cover->passed_over) {
        if ((!all && !module->is_missed) || shgeti(said, module->name) >= 0)
            continue;
        shput(said, module->name, true);
        if (shlen(said) <= PASSED_OVER_SHOWN)
            note("not in the report: %s: %s", module->name, module->why);
    }
    if (shlen(said) > PASSED_OVER_SHOWN)
        note("not in the report: %zu more assemblies", shlenu(said) - PASSED_OVER_SHOWN);
    shfree(said);
}

static void note_doubtful_sources(const struct covered_module *module)
{
    AUTO_ARRAY const char **changed = NULL;
    AUTO_ARRAY const char **unread = NULL;
    array_each (document, module->documents) {
        if (document->has_changed)
            arrput(changed, document->path ? document->path : document->unread_path);
        if (document->unread_path)
            arrput(unread, document->unread_path);
    }
    if (changed && module->guest->offers && (module->methods || unread))
        note("%s was built from another version of %s%s; build it again", module->guest->home,
             *changed, arrlenu(changed) > 1 ? ", and of more files" : "");
    if (unread)
        note("not in the report: %s%s of %s: F# cannot be measured without the source that it was "
             "built from; see --source-path",
             *unread, arrlenu(unread) > 1 ? " and more files" : "", module->guest->name);
}

static void note_not_measured(const struct coverage *coverage)
{
    size_t count = arrlenu(coverage->not_measured);
    for (size_t i = 0; i < min_u64(count, NOT_MEASURED_SHOWN); i++)
        note("not measured: %s", coverage->not_measured[i]);
    if (count > NOT_MEASURED_SHOWN)
        note("not measured: %zu more methods, which a JSON report lists",
             count - NOT_MEASURED_SHOWN);
    if (count)
        note("F# copies inline functions, and in a release build small ones, into their callers, "
             "so their lines and branches count only if seen to run");
}

// Where line coverage would be if none of the lines that were not measured had run.
static struct coverage_ratio lines_at_worst(const struct coverage *coverage)
{
    struct coverage_ratio lines = coverage->totals.lines;
    lines.total += coverage->unmeasured_line_count;
    return lines;
}

static void note_unmeasured_lines(const struct coverage *coverage)
{
    uint64_t count = coverage->unmeasured_line_count;
    if (count)
        note("the totals leave out %" PRIu64 " line%s not measured, which a JSON report lists; "
             "counted as not run, line coverage would be %.1f%%",
             count, count == 1 ? " that was" : "s that were",
             coverage_rounded_down(lines_at_worst(coverage), 1000) / 10);
}

// Gives EXIT_ERROR if a pattern matched nothing. `coverage` stays empty if the run gave nothing.
static int measure(const struct arguments *arguments, struct instrumented_run *run,
                   struct cover *cover, struct coverage *coverage)
{
    cover->includes_tests = option_given(arguments, "include-tests");
    add_patterns(&cover->excluded_files, arguments, "exclude-file");
    add_patterns(&cover->excluded_attributes, arguments, "exclude-attribute");
    if (!instrumented_run_execute(run, arguments))
        return EXIT_ERROR;
    coverage_add_run(coverage, cover);
    array_each (module, cover->modules)
        note_doubtful_sources(module);
    if (cover->counts_are_low)
        note("a process ran out of memory for its threads' counters, so some counts may be low");

    bool matched = instrumented_run_check_patterns(run, "of a module that can be covered");
    matched &= check_matched(&cover->excluded_files, "exclude-file", "source file");
    matched &= check_matched(&cover->excluded_attributes, "exclude-attribute", "attribute");
    if (!coverage->modules && coverage->not_measured)
        note_not_measured(coverage);
    else if (!coverage->modules)
        note("nothing to cover: %s loaded no module with a portable PDB and source on this machine "
             "that was not left out",
             arguments->operands[0]);
    explain_passed_over(cover, !coverage->modules || !matched);
    return coverage->modules && matched ? 0 : EXIT_ERROR;
}

static bool reaches(struct coverage_ratio ratio, double least)
{
    // The margin keeps 57 of 100 from falling short of 57% by a rounding error.
    return coverage_rate(ratio) * 100 >= least - 1e-9;
}

static bool passes_gate(const char *what, struct coverage_ratio ratio, double least)
{
    if (reaches(ratio, least))
        return true;
    note("%s coverage is %.2f%% (%" PRIu64 " of %" PRIu64 "), which is under %g%%", what,
         coverage_rounded_down(ratio, 10000) / 100, ratio.covered, ratio.total, least);
    return false;
}

static int run_cover(const struct arguments *arguments)
{
    if (!arguments->operand_count && !option_given(arguments, "merge-with"))
        usage_error(arguments, "'cover' needs a command, or --merge-with");
    double least_lines = option_percent(arguments, "fail-under", 0);
    double least_branches = option_percent(arguments, "fail-under-branches", 0);
    struct report *reports CLEANUP(free_reports) = choose_reports(arguments);
    struct error error;
    if (!check_files(arguments, reports, &error))
        return report_error(&error);

    struct instrumented_run run CLEANUP(instrumented_run_deinit);
    struct cover cover CLEANUP(cover_deinit);
    struct coverage coverage CLEANUP(coverage_deinit) = {0};
    cover_init(&cover, &run.session, option_given(arguments, "counts"),
               option_given(arguments, "include-generated"));
    instrumented_run_init(&run, arguments, &cover.instrumenter);
    int status = arguments->operand_count ? measure(arguments, &run, &cover, &coverage) : 0;
    if (status && !coverage.modules)
        return instrumented_run_status(&run, status);

    if (!merge_earlier(arguments, &coverage, &error)) {
        status = report_error(&error);
        if (!arguments->operand_count)
            return status;
        note("the reports hold this run alone");
        coverage_deinit(&coverage);
        coverage_add_run(&coverage, &cover);
        spare_merged_files(arguments, reports);
    }
    if (!coverage.modules) {
        note("nothing to report: the merged files hold no methods");
        return EXIT_ERROR;
    }
    if (option_given(arguments, "merge-with"))
        coverage_find_sources(&coverage, run.session.sources);
    coverage.unix_seconds = clock_unix_time() / SECOND;
    coverage_summarize(&coverage);
    note_not_measured(&coverage);

    bool is_quiet = option_given(arguments, "quiet");
    if (!is_quiet)
        coverage_write_summary(&coverage, stderr);
    note_unmeasured_lines(&coverage);
    array_each (report, reports) {
        if (!write_report(report, &coverage, &error))
            status = report_error(&error);
        else if (!is_quiet && strcmp(report->path, "-") != 0)
            note("wrote %s", report->path);
    }
    bool passes = passes_gate("line", coverage.totals.lines, least_lines);
    if (passes && !reaches(lines_at_worst(&coverage), least_lines))
        note("line coverage reaches %g%% only without the lines that were not measured",
             least_lines);
    passes &= passes_gate("branch", coverage.totals.branches, least_branches);
    return instrumented_run_status(&run, status || passes ? status : EXIT_GATE);
}

const struct command cover_command = {
    .name = "cover",
    .summary = "Measure the line, branch and method coverage of a command",
    .operands = "-- COMMAND...",
    .description =
        "Runs a command, such as `dotnet test`, and measures which of your code ran in all its "
        ".NET processes. It needs no package reference and no rebuild, and changes no file. Your "
        "code is each assembly with a portable PDB whose source is on this machine. A PATTERN is "
        "any part of a method's name, or [ASSEMBLY]TYPE; * and ? are wildcards.",
    .options =
        (const struct option_spec[]){
            {"format", 0, "cobertura|lcov|opencover|html|json", "write this report; repeatable"},
            {"output", 'o', "FILE",
             "where the report goes; repeatable; its name can stand for --format"},
            {"counts", 0, NULL, "count how often each line ran, exactly"},
            {"fail-under", 0, "PERCENT", "exit with 3 if line coverage is lower"},
            {"fail-under-branches", 0, "PERCENT", "exit with 3 if branch coverage is lower"},
            {"merge-with", 0, "FILE", "add the JSON report of an earlier run; repeatable"},
            {"include", 'i', "PATTERN", "cover only these methods; repeatable"},
            {"include-tests", 0, NULL, "also cover assemblies that use a test framework"},
            {"include-generated", 0, NULL, "also cover generated code"},
            {"exclude-file", 0, "GLOB", "leave out these source files; repeatable"},
            {"exclude-attribute", 0, "NAME", "leave out code with this attribute; repeatable"},
            INSTRUMENTING_OPTIONS,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens cover -- dotnet test", "print a summary"},
            {"clrlens cover -o coverage.html -- dotnet test", "write a page with annotated source"},
            {"clrlens cover -o coverage.xml --fail-under 80% -- dotnet test",
             "write Cobertura, and gate CI"},
            {"clrlens cover --merge-with unit.json --merge-with e2e.json -o all.info",
             "merge two earlier runs"},
            {0},
        },
    .runs_program = true,
    .run = run_cover,
};
