#include "views/runtime_activity.h"

#include "base/pattern.h"

static void count(struct duration_tally *tally, uint64_t duration)
{
    tally->count++;
    tally->time += duration;
    tally->longest = max_u64(tally->longest, duration);
}

bool view_covers_marker(const struct view *view, const struct profile_marker *marker)
{
    return marker->time >= view->selection.from &&
           (!view->selection.to || marker->time < view->selection.to);
}

const char *method_outcome_name(enum method_outcome outcome)
{
    static const char *const names[] = {"precompiled", "rejected", "compiled", "recompiled",
                                        "additional"};
    return names[outcome];
}

struct runtime_activity runtime_activity(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct runtime_activity activity = {view_duration(view)};
    array_each (marker, profile->markers) {
        if (!view_covers_marker(view, marker))
            continue;
        if (marker->kind == MARKER_GC_PAUSE) {
            count(&activity.pauses, marker->duration);
            if (marker->value < GENERATION_COUNT)
                count(&activity.pauses_by_generation[marker->value], marker->duration);
        } else if (marker->kind == MARKER_THREAD_POOL) {
            activity.pool_changes++;
            activity.most_workers = max_u64(activity.most_workers, marker->value);
            activity.starvations += pattern_occurs("starv", marker->label);
        }
    }
    array_each (load, profile->method_loads) {
        if (!view_covers(view, load->thread, load->time) || !view_matches(view, load->function))
            continue;
        if (load->outcome == METHOD_PRECOMPILED)
            activity.precompiled++;
        else if (load->outcome == METHOD_RECOMPILED)
            count(&activity.recompiled, load->duration);
        else
            count(&activity.compiled, load->duration);
    }
    return activity;
}
