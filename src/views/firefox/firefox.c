// The Firefox Profiler's processed format. It upgrades every older version when it loads one.
#include "os/clock.h"
#include "views/exports.h"
#include "views/firefox/columns.h"
#include "views/firefox/shared_tables.h"
#include "views/names.h"
#include "views/runtime_activity.h"

enum {
    PROCESSED_VERSION = 66, // the first whose stacks name their caller by a short offset
    GECKO_VERSION = 24,
    MILLISECONDS = 6, // decimal places of a time in nanoseconds
    SLICES = 1000,    // of the whole time, for waits
    PHASE_INSTANT = 0,
    PHASE_INTERVAL = 1
};

struct mark {
    uint64_t time, duration;
    enum code_kind category;
    const char *name, *detail;
};

struct exporter {
    const struct view *view;
    struct json_writer json;
    struct period_counter periods;
    struct shared_tables shared;
    struct mark **marks; // an stb_ds array for each thread
    struct arena arena;
};

// To the viewer a sample is an instant, so one thread's waits are cut into slices of their time.
static struct profile_sample *slice_waits(const struct view *view,
                                          const struct profile_sample *samples, size_t count)
{
    const struct profile_info *info = &view->profile->info;
    uint64_t whole = view->selection.event == EVENT_WALL ? view_duration(view) : info->duration;
    uint64_t slice = max_u64(max_u64(info->period, MILLISECOND), whole / SLICES);
    uint64_t free_from = 0;
    struct profile_sample *slices = NULL;
    for (size_t i = 0; i < count; i++) {
        struct profile_sample wait = samples[i];
        // A wait for a lock is dated by its end, and may also weigh for others that were left out.
        uint64_t end = wait.event == EVENT_WALL ? wait.time + wait.weight : wait.time;
        uint64_t start = max_u64(end - min_u64(end, wait.weight), free_from);
        free_from = max_u64(min_u64(end, info->duration), start);
        for (; free_from - start > slice; start += slice, wait.weight -= slice)
            arrput(slices, ((struct profile_sample){start, slice, wait.thread, wait.stack}));
        wait.time = start;
        arrput(slices, wait);
    }
    return slices;
}

static void write_samples(struct exporter *exporter, const struct profile_sample *samples,
                          size_t count)
{
    const struct view *view = exporter->view;
    struct json_writer *json = &exporter->json;
    bool is_cpu = exporter->periods.period > 1;
    bool are_waits =
        (view->selection.event == EVENT_WALL || view->selection.event == EVENT_LOCKS) &&
        !view->profile->info.has_calls;
    AUTO_ARRAY struct profile_sample *slices = are_waits ? slice_waits(view, samples, count) : NULL;
    if (slices) {
        samples = slices;
        count = arrlenu(slices);
    }
    open_table(json, "samples", count);
    COLUMN("stack", count,
           json_put_number(json, NULL, exporter->shared.stacks.number_of[samples[i].stack] - 1));
    COLUMN("time", count, json_put_scaled(json, NULL, samples[i].time, MILLISECONDS));
    if (view->unit == UNIT_NANOSECONDS && !is_cpu) {
        json_put_string(json, "weightType", "tracing-ms");
        COLUMN("weight", count, json_put_scaled(json, NULL, samples[i].weight, MILLISECONDS));
    } else {
        json_put_string(json, "weightType", view->unit == UNIT_BYTES ? "bytes" : "samples");
        COLUMN("weight", count,
               json_put_number(json, NULL, count_periods(&exporter->periods, samples[i].weight)));
    }
    // Without this the graph shows a thread as busy between its samples.
    if (is_cpu)
        COLUMN("threadCPUDelta", count, json_put_number(json, NULL, samples[i].weight));
    json_close(json);
}

// What concerns a whole process goes to the first of its threads that is written.
static void gather_process_marks(struct exporter *exporter, const struct profile_sample *samples)
{
    const struct profile *profile = exporter->view->profile;
    AUTO_FREE uint32_t *first_thread = xcalloc(arrlenu(profile->processes), sizeof *first_thread);
    for (size_t i = arrlenu(samples); i--;)
        first_thread[profile->threads[samples[i].thread].process] = samples[i].thread;
    array_each (marker, profile->markers) {
        if (!view_covers_marker(exporter->view, marker))
            continue;
        bool is_pause = marker->kind == MARKER_GC_PAUSE;
        AUTO_FREE char *detail = xasprintf(is_pause ? "generation %u, %s" : "%u workers, %s",
                                           (unsigned)marker->value, marker->label);
        struct mark mark = {marker->time, marker->duration, is_pause ? CODE_GC : CODE_RUNTIME,
                            is_pause ? "GC pause" : "Thread pool",
                            arena_string(&exporter->arena, detail)};
        arrput(exporter->marks[first_thread[profile->threads[marker->thread].process]], mark);
    }
}

static void gather_compilations(struct exporter *exporter)
{
    const struct view *view = exporter->view;
    array_each (load, view->profile->method_loads) {
        struct mark mark = {load->time, load->duration, CODE_JIT, "JIT",
                            function_name(view, load->function)};
        if (load->outcome != METHOD_PRECOMPILED && view_covers(view, load->thread, load->time))
            arrput(exporter->marks[load->thread], mark);
    }
}

static void put_mark_data(struct json_writer *json, const struct mark *mark)
{
    json_open_object(json, NULL);
    json_put_string(json, "type", "Activity");
    json_put_string(json, "detail", mark->detail);
    json_close(json);
}

static void write_markers(struct exporter *exporter, const struct mark *marks)
{
    struct json_writer *json = &exporter->json;
    size_t count = arrlenu(marks);
    open_table(json, "markers", count);
    COLUMN("name", count,
           json_put_number(json, NULL, string_number(&exporter->shared.strings, marks[i].name)));
    COLUMN("startTime", count, json_put_scaled(json, NULL, marks[i].time, MILLISECONDS));
    COLUMN("endTime", count,
           json_put_scaled(json, NULL, marks[i].time + marks[i].duration, MILLISECONDS));
    COLUMN("phase", count,
           json_put_number(json, NULL, marks[i].duration ? PHASE_INTERVAL : PHASE_INSTANT));
    COLUMN("category", count, json_put_number(json, NULL, marks[i].category));
    COLUMN("data", count, put_mark_data(json, &marks[i]));
    json_close(json);
}

static void write_thread(struct exporter *exporter, uint32_t row,
                         const struct profile_sample *samples, size_t count)
{
    struct json_writer *json = &exporter->json;
    const struct profile_thread *thread = &exporter->view->profile->threads[row];
    const struct profile_process *process = &exporter->view->profile->processes[thread->process];
    json_open_object(json, NULL);
    struct buffer name AUTO_BUFFER = {0};
    append_thread_name(&name, thread);
    json_put_string(json, "name", buffer_text(&name));
    AUTO_FREE char *pid = xasprintf("%u", process->pid);
    json_put_string(json, "pid", pid);
    json_put_number(json, "tid", thread->tid);
    json_put_bool(json, "isMainThread", thread->tid == process->pid);
    json_put_string(json, "processName", process->name);
    json_put_string(json, "processType", "default");
    json_put_number(json, "processStartupTime", 0);
    json_put_null(json, "processShutdownTime");
    json_put_number(json, "registerTime", 0);
    json_put_null(json, "unregisterTime");
    json_put_raw(json, "pausedRanges", "[]");
    write_samples(exporter, samples, count);
    write_markers(exporter, exporter->marks[row]);
    arrfree(exporter->marks[row]);
    json_close(json);
}

static void write_meta(struct json_writer *json, const struct profile_info *info)
{
    static const char *const colors[CODE_KIND_COUNT] = {
        [CODE_LABEL] = "grey",        [CODE_UNKNOWN] = "grey",    [CODE_PRECOMPILED] = "blue",
        [CODE_TIER0] = "magenta",     [CODE_OPTIMIZED] = "green", [CODE_INLINED] = "lightgreen",
        [CODE_DYNAMIC] = "lightblue", [CODE_GC] = "orange",       [CODE_JIT] = "purple",
        [CODE_RUNTIME] = "yellow",    [CODE_NATIVE] = "brown",    [CODE_KERNEL] = "red",
        [CODE_TRACED] = "green"};
    json_open_object(json, "meta");
    json_put_number(json, "version", GECKO_VERSION);
    json_put_number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_put_string(json, "product", info->program);
    json_put_string(json, "oscpu", info->platform);
    json_put_scaled(json, "interval", info->period ? info->period : 1000000, MILLISECONDS);
    json_put_scaled(json, "startTime", info->start_unix_ns, MILLISECONDS);
    json_put_number(json, "processType", 0);
    json_put_number(json, "stackwalk", 1);
    // These keep the viewer from asking a symbol server.
    json_put_bool(json, "symbolicated", true);
    json_put_bool(json, "symbolicationNotSupported", true);
    json_put_bool(json, "usesOnlyOneStackType", true);
    json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_put_raw(json, "sampleUnits",
                 "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
    json_put_raw(json, "markerSchema",
                 "[{\"name\":\"Activity\",\"tableLabel\":\"{marker.data.detail}\","
                 "\"chartLabel\":\"{marker.data.detail}\","
                 "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
                 "\"fields\":[{\"key\":\"detail\",\"label\":\"Detail\",\"format\":\"string\"}]}]");
    json_open_array(json, "categories");
    for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++) {
        json_open_object(json, NULL);
        json_put_string(json, "name", code_kind_name(kind));
        json_put_string(json, "color", colors[kind]);
        json_put_raw(json, "subcategories", "[\"Other\"]");
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

bool export_firefox(const struct view *view, FILE *stream, struct error *error)
{
    (void)error;
    size_t thread_count = arrlenu(view->profile->threads);
    AUTO_FREE struct mark **marks = xcalloc(thread_count, sizeof(struct mark *));
    struct exporter exporter = {view, {stream}, period_counter_of(view), .marks = marks};
    shared_tables_init(&exporter.shared, view);
    AUTO_ARRAY struct profile_sample *samples = samples_by_thread(view);
    gather_process_marks(&exporter, samples);
    gather_compilations(&exporter);

    struct json_writer *json = &exporter.json;
    json_open_object(json, NULL);
    write_meta(json, &view->profile->info);
    json_open_array(json, "threads");
    for (size_t first = 0, count; first < arrlenu(samples); first += count) {
        count = thread_run_length(samples + first, samples + arrlenu(samples));
        write_thread(&exporter, samples[first].thread, samples + first, count);
    }
    for (uint32_t thread = 1; thread < thread_count; thread++)
        if (marks[thread]) // it compiled, and was never sampled
            write_thread(&exporter, thread, NULL, 0);
    json_close(json);
    shared_tables_write(&exporter.shared, json);
    json_close(json);
    json_finish(json);

    arrfree(marks[0]); // of processes with no samples
    shared_tables_deinit(&exporter.shared);
    arena_deinit(&exporter.arena);
    return true;
}
