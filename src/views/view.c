#include "views/view.h"

#include "base/pattern.h"
#include "views/names.h"

bool profile_has_samples(const struct profile *profile, enum profile_event event)
{
    array_each (sample, profile->samples)
        if (sample->event == event)
            return true;
    return false;
}

enum profile_event default_event(const struct profile *profile)
{
    for (enum profile_event event = 0; event < EVENT_COUNT; event++)
        if (profile_has_samples(profile, event))
            return event;
    return EVENT_CPU;
}

static enum unit event_unit(enum profile_event event)
{
    if (event == EVENT_ALLOC)
        return UNIT_BYTES;
    return event == EVENT_EXCEPTIONS ? UNIT_COUNT : UNIT_NANOSECONDS;
}

static bool thread_fits(const struct profile_thread *thread, const char *wanted)
{
    if (!wanted[strspn(wanted, "0123456789")])
        return *wanted && strtoull(wanted, NULL, 10) == thread->tid;
    struct buffer name AUTO_BUFFER = {0};
    append_thread_name(&name, thread);
    return pattern_occurs(wanted, thread->name) || strcmp(wanted, buffer_text(&name)) == 0;
}

static void choose_threads(struct view *view)
{
    const struct profile *profile = view->profile;
    const char *wanted = view->selection.thread;
    view->thread_chosen = arena_alloc(&view->arena, arrlenu(profile->threads));
    for (size_t i = 0; i < arrlenu(profile->threads); i++)
        view->thread_chosen[i] = !wanted || thread_fits(&profile->threads[i], wanted);
}

static void match_stacks(struct view *view)
{
    const struct profile *profile = view->profile;
    view->function_matches = arena_alloc(&view->arena, arrlenu(profile->functions));
    for (uint32_t i = 1; i < arrlenu(profile->functions); i++)
        view->function_matches[i] = function_fits(view, i, view->selection.function);
    view->stack_matches = arena_alloc(&view->arena, arrlenu(profile->stacks));
    for (size_t i = 1; i < arrlenu(profile->stacks); i++)
        view->stack_matches[i] = view->stack_matches[profile->stacks[i].parent] ||
                                 view_matches(view, view->function_of[profile->stacks[i].frame]);
}

static void weigh_stacks(struct view *view)
{
    const struct profile *profile = view->profile;
    size_t count = arrlenu(profile->stacks);
    view->self = xcalloc(count, sizeof *view->self);
    if (profile->info.has_calls)
        view->calls = xcalloc(count, sizeof *view->calls);
    view->reached = xcalloc(count, sizeof *view->reached);
    array_each (sample, profile->samples) {
        if (sample->event == view->selection.event &&
            view_covers(view, sample->thread, sample->time))
            view->whole += sample->weight;
        if (!view_selects(view, sample))
            continue;
        view->weight += sample->weight;
        view->samples += sample->count;
        view->self[sample->stack] += sample->weight;
        view->reached[sample->stack] = true;
        if (view->calls)
            view->calls[sample->stack] += sample->count;
    }
    // A child always comes after its parent, so one pass from the end links the whole tree.
    view->links = xcalloc(count, sizeof *view->links);
    for (uint32_t stack = (uint32_t)count - 1; stack > 0; stack--) {
        if (!view->reached[stack])
            continue;
        view->reached[profile->stacks[stack].parent] = true;
        struct stack_links *parent = &view->links[profile->stacks[stack].parent];
        view->links[stack].next_sibling = parent->first_child;
        parent->first_child = stack;
    }
}

void view_init(struct view *view, const struct profile *profile, const struct selection *selection)
{
    *view = (struct view){
        .profile = profile, .selection = *selection, .unit = event_unit(selection->event)};
    view_resolve_names(view);
    choose_threads(view);
    if (selection->function)
        match_stacks(view);
    weigh_stacks(view);
}

bool *reached_frames(const struct view *view)
{
    const struct profile *profile = view->profile;
    bool *reached = xcalloc(arrlenu(profile->frames), sizeof *reached);
    for (size_t stack = 1; stack < arrlenu(profile->stacks); stack++)
        reached[profile->stacks[stack].frame] |= view->reached[stack];
    return reached;
}

void view_drop_stacks(struct view *view)
{
    free(view->reached);
    free(view->self);
    free(view->calls);
    free(view->links);
    view->reached = NULL;
    view->self = view->calls = NULL;
    view->links = NULL;
}

void view_deinit(struct view *view)
{
    view_drop_stacks(view);
    arena_deinit(&view->arena);
    *view = (struct view){0};
}

static bool explain_missing_event(const struct view *view, struct error *error)
{
    const struct profile *profile = view->profile;
    const char *name = profile_event_name(view->selection.event);
    if (profile->info.events & 1U << view->selection.event)
        return error_set(error, "no %s event occurred while the recording ran", name);
    struct buffer present AUTO_BUFFER = {0};
    for (enum profile_event event = 0; event < EVENT_COUNT; event++)
        if (profile_has_samples(profile, event))
            buffer_printf(&present, "%s%s", present.size ? ", " : "", profile_event_name(event));
    return error_set(error, "the recording has no %s samples, only %s", name,
                     buffer_text(&present));
}

bool view_has_samples(const struct view *view, struct error *error)
{
    const struct profile *profile = view->profile;
    const struct selection *selection = &view->selection;
    if (view->links[0].first_child)
        return true;
    if (!arrlenu(profile->samples))
        return error_set(error, "the recording is empty: it holds no samples");
    if (!profile_has_samples(profile, selection->event))
        return explain_missing_event(view, error);
    bool on_thread = false, in_range = false;
    array_each (sample, profile->samples) {
        if (sample->event == selection->event) {
            on_thread |= view->thread_chosen[sample->thread];
            in_range |= view_covers(view, sample->thread, sample->time);
        }
    }
    if (!on_thread)
        return error_set(error, "no thread with samples matches '%s'; --view threads lists them",
                         selection->thread);
    if (!in_range || !selection->function)
        return error_set(error, "no samples lie in that time range; the recording lasts %s",
                         quantity(UNIT_NANOSECONDS, profile->info.duration).text);
    return error_set(error, "no function with samples matches '%s'", selection->function);
}

uint64_t view_duration(const struct view *view)
{
    const struct selection *selection = &view->selection;
    uint64_t end =
        min_u64(view->profile->info.duration, selection->to ? selection->to : UINT64_MAX);
    return end - min_u64(end, selection->from);
}

uint64_t view_sample_count(const struct view *view)
{
    uint64_t period = view->profile->info.period;
    if (view->selection.event != EVENT_CPU || !period)
        return view->samples;
    return view->weight / period + (view->weight % period > period / 2);
}
