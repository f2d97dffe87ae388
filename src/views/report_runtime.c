#include "views/names.h"
#include "views/reports.h"
#include "views/runtime_activity.h"

enum section {
    SECTION_PAUSES,
    SECTION_JIT,
    SECTION_POOL,
    SECTION_COUNT
};

struct happening {
    uint64_t time, duration, value;
    const char *reason;
    uint32_t function;
};

// Each section's names for the same six columns.
static const struct {
    const char *key, *title, *value_key, *value_title, *reason_key, *reason_title;
} sections[SECTION_COUNT] = {
    {"gc_pauses", "The longest pauses:", "generation", "Generation", "reason", "Reason"},
    {"compilations", "The slowest compilations:", NULL, NULL, "outcome", "Outcome"},
    {"thread_pool", "The latest changes to the thread pool:", "workers", "Workers", "reason",
     "Reason"},
};

static int compare_times(const void *left, const void *right)
{
    const struct happening *a = left, *b = right;
    return a->time != b->time ? compare_u64(a->time, b->time)
                              : compare_u64(a->function, b->function);
}

static int compare_durations(const void *left, const void *right)
{
    const struct happening *a = left, *b = right;
    return a->duration != b->duration ? compare_u64(b->duration, a->duration) : compare_times(b, a);
}

static struct happening *happenings_of(const struct view *view, enum section section)
{
    struct happening *list = NULL;
    if (section == SECTION_JIT) {
        array_each (load, view->profile->method_loads)
            if (load->outcome != METHOD_PRECOMPILED && view_matches(view, load->function) &&
                view_covers(view, load->thread, load->time))
                arrput(list,
                       ((struct happening){load->time, load->duration, 0,
                                           method_outcome_name(load->outcome), load->function}));
        return list;
    }
    enum marker_kind kind = section == SECTION_PAUSES ? MARKER_GC_PAUSE : MARKER_THREAD_POOL;
    array_each (marker, view->profile->markers)
        if (marker->kind == kind && view_covers_marker(view, marker))
            arrput(list, ((struct happening){marker->time, marker->duration, marker->value,
                                             marker->label}));
    return list;
}

static void add_rows(struct table *table, const struct view *view, enum section section,
                     enum output_format format)
{
    AUTO_ARRAY struct happening *list = happenings_of(view, section);
    bool ranked = format == OUTPUT_TEXT || view->options.top;
    array_sort(list, ranked ? compare_durations : compare_times);
    size_t count = report_row_limit(view, arrlenu(list));
    for (size_t i = 0; i < count; i++) {
        table_text(table, sections[section].key);
        table_number(table, list[i].time);
        table_number(table, list[i].duration);
        if (sections[section].value_key)
            table_number(table, list[i].value);
        else
            table_blank(table);
        table_text(table, list[i].reason);
        table_text(table, function_name(view, list[i].function));
    }
}

static void write_section(const struct view *view, struct output *out, enum section section)
{
    bool timed = section != SECTION_POOL, named = section == SECTION_JIT;
    const struct column columns[] = {
        {0},
        {"time", "At", COLUMN_AMOUNT, UNIT_NANOSECONDS},
        {timed ? "duration" : NULL, timed ? "Took" : NULL, COLUMN_AMOUNT, UNIT_NANOSECONDS},
        {sections[section].value_key, sections[section].value_title, COLUMN_ID},
        {sections[section].reason_key, sections[section].reason_title},
        {named ? "name" : NULL, named ? "Function" : NULL, COLUMN_NAME},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    add_rows(&table, view, section, out->format);
    if (!table.cells && out->format == OUTPUT_TEXT)
        return;
    output_blank_line(out);
    output_line(out, "%s", sections[section].title);
    output_table(out, sections[section].key, &table);
}

static void write_csv(const struct view *view, struct output *out)
{
    static const struct column columns[] = {{"section"},
                                            {"time", .type = COLUMN_AMOUNT},
                                            {"duration", .type = COLUMN_AMOUNT},
                                            {"value", .type = COLUMN_ID},
                                            {"reason"},
                                            {"name"}};
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    for (enum section section = 0; section < SECTION_COUNT; section++)
        add_rows(&table, view, section, OUTPUT_CSV);
    output_table(out, NULL, &table);
}

static void add_tally(struct table *table, const char *name, struct duration_tally tally,
                      uint64_t span)
{
    table_text(table, name);
    table_number(table, tally.count);
    table_number(table, tally.time);
    table_percent(table, percent_of(tally.time, span));
    table_number(table, tally.longest);
}

static void write_totals(const struct view *view, struct output *out)
{
    static const char *const generations[GENERATION_COUNT] = {
        "GC pauses, generation 0", "GC pauses, generation 1", "GC pauses, generation 2"};
    static const struct column columns[] = {
        {"name", "Activity"},
        {"count", "Count", COLUMN_AMOUNT},
        {"time", "Time", COLUMN_AMOUNT, UNIT_NANOSECONDS},
        {"percent", "Of the run", COLUMN_PERCENT},
        {"longest", "Longest", COLUMN_AMOUNT, UNIT_NANOSECONDS},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    struct runtime_activity activity = runtime_activity(view);
    add_tally(&table, "GC pauses", activity.pauses, activity.span);
    for (size_t i = 0; i < GENERATION_COUNT; i++)
        add_tally(&table, generations[i], activity.pauses_by_generation[i], activity.span);
    add_tally(&table, "JIT, first compilation", activity.compiled, activity.span);
    add_tally(&table, "JIT, higher tier", activity.recompiled, activity.span);
    output_table(out, "totals", &table);
    if (activity.pool_changes) {
        output_blank_line(out);
        output_line(out,
                    "The thread pool reached %s workers; starvation caused %s of its %s changes.",
                    quantity(UNIT_COUNT, activity.most_workers).text,
                    quantity(UNIT_COUNT, activity.starvations).text,
                    quantity(UNIT_COUNT, activity.pool_changes).text);
    }
}

bool report_runtime(const struct view *view, struct output *out, struct error *error)
{
    if (!arrlenu(view->profile->markers) && !arrlenu(view->profile->method_loads))
        return error_set(error, "the recording has no GC, JIT or thread-pool events");
    if (out->format == OUTPUT_CSV) {
        write_csv(view, out);
        return true;
    }
    report_heading(view, out);
    write_totals(view, out);
    for (enum section section = 0; section < SECTION_COUNT; section++)
        write_section(view, out, section);
    return true;
}
