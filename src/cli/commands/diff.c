#include "views/diff.h"
#include "base/text.h"
#include "cli/input.h"
#include "views/html/html.h"

enum {
    TEXT_ROWS = 25
};

struct side {
    struct input input;
    bool has_samples;
    struct error why_empty;
};

static const char *chosen_format(const struct arguments *arguments)
{
    bool names_page = text_ends_with(option_value(arguments, "output", "-"), ".html");
    return option_value(arguments, "format", names_page ? "html" : "text");
}

static bool writes_page(const struct arguments *arguments)
{
    return strcmp(chosen_format(arguments), "html") == 0;
}

static bool write_diff(const struct arguments *arguments, const struct diff *diff, size_t top,
                       struct error *error)
{
    struct output_file file CLEANUP(output_file_deinit);
    if (!output_beside_input(&file, arguments, option_value(arguments, "output", "-"), error))
        return false;
    if (writes_page(arguments)) {
        diff_write_html(diff, file.stream);
    } else {
        struct output out;
        output_init(&out, file.stream, output_format_named(chosen_format(arguments)));
        diff_write(diff, top, &out);
        output_finish(&out);
    }
    return output_file_commit(&file, error);
}

static bool read_side(const struct arguments *arguments, enum diff_side which, struct side *side,
                      struct diff *diff, struct error *error)
{
    struct input *input = &side->input;
    if (!input_init(input, arguments, arguments->operands[which], SYMBOLS_NAMES, error))
        return false;
    side->has_samples = view_has_samples(&input->view, &side->why_empty);
    diff_add_side(diff, which, &input->view);
    // Most of a recording's memory is free again before the next is read.
    arrfree(input->profile.samples);
    if (!writes_page(arguments)) {
        view_drop_stacks(&input->view);
        arrfree(input->profile.stacks);
    }
    return true;
}

// A function that only one side has is a change like any other, and so is an event such as
// exceptions that was recorded but never occurred.
static bool check_sides(const struct arguments *arguments, const struct side *sides,
                        struct error *error)
{
    bool any = sides[DIFF_BEFORE].has_samples || sides[DIFF_AFTER].has_samples;
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        const struct view *view = &sides[side].input.view;
        enum profile_event event = view->selection.event;
        bool never_occurred = event > EVENT_WALL && view->profile->info.events & 1U << event;
        if (!(any && (view->whole || never_occurred)) && !sides[side].has_samples)
            return error_set(error, "%s: %s", arguments->operands[side],
                             sides[side].why_empty.message);
        if (!view->profile->info.complete && option_given(arguments, "fail-over"))
            return error_set(error, "--fail-over cannot judge %s, which is not whole",
                             arguments->operands[side]);
    }
    if (sides[DIFF_BEFORE].input.profile.info.has_calls !=
        sides[DIFF_AFTER].input.profile.info.has_calls)
        return error_set(error, "one recording is a trace and the other is sampled, so their times "
                                "do not compare");
    enum profile_event before = sides[DIFF_BEFORE].input.view.selection.event;
    enum profile_event after = sides[DIFF_AFTER].input.view.selection.event;
    return before == after ||
           error_set(error, "one recording has %s samples and the other %s; choose with --event",
                     profile_event_name(before), profile_event_name(after));
}

static int compare(const struct arguments *arguments, struct side *sides)
{
    bool text = strcmp(chosen_format(arguments), "text") == 0;
    size_t top = option_number(arguments, "top", 0, UINT32_MAX, text ? TEXT_ROWS : 0);
    double limit = option_percent(arguments, "fail-over", -1);
    struct error error;
    struct diff diff CLEANUP(diff_deinit) = {.normalize = option_given(arguments, "normalize")};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        if (!read_side(arguments, side, &sides[side], &diff, &error))
            return report_error(&error);
    if (!check_sides(arguments, sides, &error) || !write_diff(arguments, &diff, top, &error))
        return report_error(&error);
    if (limit < 0 || !diff_exceeds(&diff, limit, &error))
        return 0;
    note("%s", error.message);
    return EXIT_GATE;
}

static int run(const struct arguments *arguments)
{
    struct side sides[DIFF_SIDES] = {0};
    int code = compare(arguments, sides);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        input_deinit(&sides[side].input);
    return code;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Compare two recordings",
    .operands = "BEFORE AFTER",
    .description =
        "Compares two .clens recordings or .nettrace files by function. Functions are matched by "
        "name, so the two may come from different builds. A change is a percentage of the whole of "
        "BEFORE, and is marked when sampling noise could explain it.",
    .options =
        (const struct option_spec[]){
            {"format", 0, "text|json|csv|html",
             "what to write (default: html for a .html output, otherwise text)"},
            {"output", 'o', "FILE", "where to write it (default: standard output)"},
            {"fail-over", 0, "PERCENT",
             "exit with 3 if the whole or any function grew by more than this, and by more than "
             "noise"},
            {"normalize", 0, NULL, "compare shares, for runs that did different amounts of work"},
            SELECTION_OPTIONS,
            {"top", 'n', "N",
             "at most N functions, or 0 for all (default: 25 in text, otherwise all)"},
            SYMBOL_PATH_OPTION,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens diff main.clens branch.clens", "What got slower or faster"},
            {"clrlens diff main.clens branch.clens --fail-over 5%", "Fail a build on a regression"},
            {"clrlens diff monday.clens friday.clens --normalize",
             "Compare a service under different loads"},
            {0},
        },
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
