// The data of the report page. web/report/profile.js is its reader.
#include "os/file.h"
#include "profile/async.h"
#include "profile/recording.h"
#include "views/findings.h"
#include "views/html/html.h"
#include "views/html/report_code.h"
#include "views/names.h"
#include "views/runtime_activity.h"

static void add_info(struct json_writer *json, const struct view *view)
{
    const struct profile_info *info = &view->profile->info;
    const struct selection *selection = &view->selection;
    json_open_object(json, "info");
    json_put_string(json, "program", info->program);
    json_put_string(json, "source", info->source);
    json_put_string(json, "platform", info->platform);
    json_put_string(json, "event", profile_event_name(selection->event));
    json_put_number(json, "startMs", info->start_unix_ns / 1000000);
    json_put_number(json, "duration", info->duration);
    json_put_number(json, "period", info->period);
    json_put_number(json, "droppedSamples", info->dropped_samples);
    json_put_number(json, "droppedEvents", info->dropped_events);
    json_put_bool(json, "hasCalls", info->has_calls);
    json_put_bool(json, "complete", info->complete);
    json_put_string(json, "damage", view->profile->damage);
    json_put_bool(json, "partial",
                  selection->thread || selection->function || selection->from || selection->to);
    json_close(json);
}

static void add_threads(struct json_writer *json, const struct profile *profile)
{
    AUTO_BUFFER struct buffer name = {0};
    json_open_array(json, "threads");
    array_each (thread, profile->threads) {
        const struct profile_process *process = &profile->processes[thread->process];
        buffer_truncate(&name, 0);
        append_thread_name(&name, thread);
        json_open_object(json, NULL);
        json_put_string(json, "name", buffer_text(&name));
        json_put_number(json, "tid", thread->tid);
        json_put_number(json, "pid", process->pid);
        json_put_string(json, "process", process->name);
        json_put_string(json, "runtime", process->runtime);
        json_close(json);
    }
    json_close(json);
}

static void add_runtime_activity(struct json_writer *json, const struct view *view)
{
    json_open_array(json, "pauses");
    array_each (marker, view->profile->markers) {
        if (marker->kind != MARKER_GC_PAUSE || !view_covers_marker(view, marker))
            continue;
        json_open_object(json, NULL);
        json_put_number(json, "time", marker->time);
        json_put_number(json, "duration", marker->duration);
        json_put_number(json, "generation", marker->value);
        json_put_string(json, "reason", marker->label);
        json_close(json);
    }
    json_close(json);
    json_open_array(json, "compilations");
    array_each (load, view->profile->method_loads) {
        if (load->outcome == METHOD_PRECOMPILED || !view_covers(view, load->thread, load->time))
            continue;
        json_open_object(json, NULL);
        json_put_number(json, "time", load->time);
        json_put_number(json, "duration", load->duration);
        json_put_number(json, "thread", load->thread);
        json_put_number(json, "fn", load->function);
        json_put_string(json, "outcome", method_outcome_name(load->outcome));
        json_close(json);
    }
    json_close(json);
}

static void add_findings(struct json_writer *json, const struct view *view)
{
    struct finding *findings = view->weight ? findings_of(view) : NULL;
    json_open_array(json, "findings");
    array_each (finding, findings) {
        json_open_object(json, NULL);
        json_put_string(json, "title", finding->title);
        json_put_string(json, "evidence", finding->evidence);
        json_put_string(json, "advice", finding->advice);
        json_put_number(json, "fn", finding->function);
        json_put_number(json, "module", finding->module);
        json_close(json);
    }
    json_close(json);
    findings_free(findings);
}

// Returns each stack's number on the page, which the caller frees.
static uint32_t *add_stacks(struct page *page, const struct view *view, const char *group)
{
    uint32_t *numbers = xcalloc(arrlenu(view->profile->stacks), sizeof *numbers);
    struct page_tree tree;
    page_tree_init(&tree);
    uint32_t depth = 0;
    for (struct stack_walk walk = {0}; view_walk(view, &walk);) {
        if (walk.leaving)
            depth--;
        else
            numbers[walk.stack] =
                page_tree_add(&tree, ++depth, view->profile->stacks[walk.stack].frame);
    }
    page_take_tree(page, group, &tree);
    return numbers;
}

static void add_samples(struct page *page, const struct view *view, const char *group)
{
    AUTO_FREE uint32_t *numbers = add_stacks(page, view, group);
    struct page_column step = {0}, weight = {0}, count = {0}, thread = {0}, stack = {0};
    uint64_t previous = 0;
    array_each (sample, view->profile->samples) {
        if (!view_selects(view, sample))
            continue;
        // Twice the distance in time from the sample before, plus one if it goes back.
        column_put(&step, sample->time >= previous ? 2 * (sample->time - previous)
                                                   : 2 * (previous - sample->time) + 1);
        previous = sample->time;
        column_put(&weight, sample->weight);
        column_put(&count, sample->count);
        column_put(&thread, sample->thread);
        column_put(&stack, numbers[sample->stack]);
    }
    page_take_column(page, group, "step", &step);
    page_take_column(page, group, "weight", &weight);
    page_take_column(page, group, "count", &count);
    page_take_column(page, group, "thread", &thread);
    page_take_column(page, group, "stack", &stack);
}

static void add_event(struct page *page, const struct view *view)
{
    const char *name = profile_event_name(view->selection.event);
    json_open_object(&page->json, NULL);
    json_put_string(&page->json, "name", name);
    add_findings(&page->json, view);
    json_close(&page->json);
    add_samples(page, view, name);
}

static void add_events(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    json_open_array(&page->json, "events");
    for (enum profile_event event = 0; event < EVENT_COUNT; event++) {
        if (event == view->selection.event) {
            add_event(page, view);
        } else if (profile->info.events & 1U << event || profile_has_samples(profile, event)) {
            struct selection selection = view->selection;
            selection.event = event;
            struct view other CLEANUP(view_deinit);
            view_init(&other, profile, &selection);
            add_event(page, &other);
        }
    }
    json_close(&page->json);
}

bool export_html(const struct view *view, FILE *stream, struct error *error)
{
    (void)error;
    struct page page;
    page_init(&page);
    add_info(&page.json, view);
    add_threads(&page.json, view->profile);
    add_runtime_activity(&page.json, view);
    page_add_code(&page, view);
    add_events(&page, view);
    page_finish(&page, report_template, stream);
    return true;
}

bool html_from_recording(const char *recording_path, const char *page_path, struct error *error)
{
    struct mapped_file recording CLEANUP(mapped_file_deinit) = {0};
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    if (!mapped_file_init(&recording, recording_path, error) ||
        !recording_read(recording.bytes, &profile, error))
        return false;
    profile_fold_async(&profile);
    struct profile_symbols symbols CLEANUP(profile_symbols_deinit) = {0};
    profile_symbolize(&profile, &(struct symbolize_options){SYMBOLS_SOURCES}, &symbols);
    struct view view CLEANUP(view_deinit);
    view_init(&view, &profile, &(struct selection){default_event(&profile)});
    view.symbols = &symbols;
    struct output_file file CLEANUP(output_file_deinit);
    return output_file_init(&file, page_path, error) && export_html(&view, file.stream, error) &&
           output_file_commit(&file, error);
}
