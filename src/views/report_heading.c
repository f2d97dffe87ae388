#include "views/reports.h"
#include "views/summary.h"

static void write_members(const struct view *view, struct json_writer *json)
{
    const struct profile_info *info = &view->profile->info;
    json_put_string(json, "program", info->program);
    json_put_string(json, "source", info->source);
    json_put_string(json, "platform", info->platform);
    json_put_bool(json, "complete", info->complete);
    json_put_number(json, "duration", info->duration);
    json_put_number(json, "period", info->period);
    json_put_string(json, "event", profile_event_name(view->selection.event));
    json_put_string(json, "unit", unit_name(view->unit));
    json_put_number(json, "total", view->weight);
    json_put_number(json, "samples", view->samples);
    json_put_number(json, "dropped_samples", info->dropped_samples);
    json_put_number(json, "dropped_events", info->dropped_events);

    struct stack_quality quality = stack_quality(view);
    json_put_real(json, "named_percent", quality.named_percent);
    json_put_real(json, "rooted_percent", quality.rooted_percent);
    json_open_object(json, "kinds");
    for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++)
        json_put_number(json, code_kind_name(kind), quality.by_kind[kind]);
    json_close(json);
}

static const char *source_words(const char *source)
{
    static const char *const words[][2] = {
        {"perf", "perf_event"}, {"timer", "CPU timers"}, {"nettrace", "EventPipe"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(source, words[i][0]) == 0)
            return words[i][1];
    return source;
}

static void write_title(const struct view *view, struct output *out)
{
    static const char *const measures[EVENT_COUNT] = {"of CPU time", "of wall time", "allocated",
                                                      "waiting for locks", "exceptions"};
    const struct profile_info *info = &view->profile->info;
    enum profile_event event = view->selection.event;
    struct buffer line AUTO_BUFFER = {0};
    if (*info->program)
        buffer_printf(&line, "%s: ", info->program);
    buffer_printf(&line, "%s %s", quantity(view->unit, view->weight).text,
                  info->has_calls ? "traced" : measures[event]);
    buffer_printf(&line, " in %s", quantity(UNIT_NANOSECONDS, info->duration).text);
    if (event != EVENT_EXCEPTIONS)
        buffer_printf(&line, "; %s %s%s", quantity(UNIT_COUNT, view->samples).text,
                      info->has_calls ? "call" : "sample", view->samples == 1 ? "" : "s");
    if (event == EVENT_CPU && info->period)
        buffer_printf(&line, " from %s (%.0f Hz)", source_words(info->source),
                      1e9 / (double)info->period);
    output_line(out, "%s", buffer_text(&line));
}

static void write_filters(const struct view *view, struct output *out)
{
    const struct selection *selection = &view->selection;
    if (selection->thread)
        output_line(out, "Only threads that match '%s'.", selection->thread);
    if (selection->from || selection->to)
        output_line(out, "Only from %s to %s.", quantity(UNIT_NANOSECONDS, selection->from).text,
                    selection->to ? quantity(UNIT_NANOSECONDS, selection->to).text : "the end");
    if (selection->function)
        output_line(out, "Only stacks through '%s': %.1f%% of %s.", selection->function,
                    percent_of(view->weight, view->whole), quantity(view->unit, view->whole).text);
}

void report_heading(const struct view *view, struct output *out)
{
    if (out->format == OUTPUT_JSON)
        write_members(view, &out->json);
    write_title(view, out);
    write_filters(view, out);
    output_blank_line(out);
}
