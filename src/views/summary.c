#include "views/summary.h"

#include "views/findings.h"
#include "views/names.h"
#include "views/reports.h"

enum {
    MAIN_ROWS = 10,
    OTHER_ROWS = 3
};

struct stack_quality stack_quality(const struct view *view)
{
    enum {
        TRUNCATED = CODE_KIND_COUNT
    };
    AUTO_ARRAY uint32_t *key_of = NULL;
    array_each (frame, view->profile->frames) {
        bool truncated = frame->kind <= CODE_UNKNOWN &&
                         strcmp(function_name(view, frame->function), FRAME_TRUNCATED) == 0;
        arrput(key_of, truncated ? TRUNCATED : frame->kind);
    }
    AUTO_ARRAY struct cost *costs = costs_by_key(view, key_of, TRUNCATED + 1);
    struct stack_quality quality = {100 - percent_of(costs[CODE_UNKNOWN].total, view->weight),
                                    100 - percent_of(costs[TRUNCATED].total, view->weight)};
    for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++)
        quality.by_kind[kind] = costs[kind].self;
    quality.by_kind[CODE_LABEL] += costs[TRUNCATED].self;
    return quality;
}

// Rounded down, so that 100% means all.
static double shown_percent(double percent)
{
    return percent > 0 ? (double)(int)(percent * 100 + 1e-6) / 100 : 0;
}

static void write_quality(const struct view *view, struct output *out)
{
    struct stack_quality quality = stack_quality(view);
    AUTO_ARRAY struct cost *kinds = NULL;
    for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++) {
        uint64_t self = quality.by_kind[kind];
        arrput(kinds, ((struct cost){kind, percent_of(self, view->weight) >= 0.5, self}));
    }
    costs_rank(kinds);
    struct buffer line AUTO_BUFFER = {0};
    array_each (kind, kinds)
        buffer_printf(&line, "%s%s %.0f%%", line.size ? ", " : "", code_kind_name(kind->key),
                      percent_of(kind->self, view->weight));
    if (view->selection.event == EVENT_CPU)
        output_line(out, "By kind of code: %s.", buffer_text(&line));
    output_line(out, "Every frame is named in %g%% of samples, and %g%% reach their root.",
                shown_percent(quality.named_percent), shown_percent(quality.rooted_percent));
}

static bool is_runtime_address(const char *name)
{
    return strstr(name, "+0x") && (strstr(name, "coreclr.") || strstr(name, "clrjit."));
}

static void write_event(const struct view *view, struct output *out, bool is_main)
{
    report_heading(view, out);
    if (is_main)
        findings_write(view, out);
    AUTO_ARRAY struct cost *costs = costs_by_function(view);
    costs_rank(costs);
    size_t count = min_u64(arrlenu(costs), is_main ? MAIN_ROWS : OTHER_ROWS);
    while (!view->calls && count > 1 && !costs[count - 1].self)
        count--;
    report_function_table(view, out, costs, count);
    output_blank_line(out);
    if (!is_main || view->calls)
        return;
    write_quality(view, out);
    for (size_t i = 0; i < count; i++) {
        if (is_runtime_address(function_name(view, costs[i].key))) {
            output_line(out, "The runtime ships without function names; 'clrlens symbols fetch' "
                             "downloads them.");
            break;
        }
    }
}

void summary_write(const struct profile *profile, FILE *stream)
{
    struct output out;
    output_init(&out, stream, OUTPUT_TEXT);
    size_t shown = 0;
    for (enum profile_event event = 0; event < EVENT_COUNT; event++) {
        if (!profile_has_samples(profile, event))
            continue;
        if (shown == 1)
            output_blank_line(&out);
        struct view view CLEANUP(view_deinit);
        view_init(&view, profile, &(struct selection){event});
        write_event(&view, &out, shown++ == 0);
    }
    const struct profile_info *info = &profile->info;
    if (!shown)
        output_line(&out, "No samples were taken in %s.",
                    quantity(UNIT_NANOSECONDS, info->duration).text);
    if (info->dropped_samples || info->dropped_events)
        output_line(&out, "Dropped: %s samples and %s events.",
                    quantity(UNIT_COUNT, info->dropped_samples).text,
                    quantity(UNIT_COUNT, info->dropped_events).text);
    output_finish(&out);
}
