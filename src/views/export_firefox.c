// The Firefox Profiler's processed format. It upgrades every older version when it loads one.
#include "views/exports.h"
#include "views/names.h"
#include "views/runtime_activity.h"

enum {
    PROCESSED_VERSION = 49,
    GECKO_VERSION = 24,
    MILLISECONDS = 6, // decimal places of a time in nanoseconds
    RESOURCE_LIBRARY = 1,
    PHASE_INSTANT = 0,
    PHASE_INTERVAL = 1
};

// In this version each thread has tables of its own, which hold the rows of ours that it uses.
struct subset {
    uint32_t *rows;      // stb_ds array
    uint32_t *number_of; // by our row: 1 + its position in `rows`
};

struct mark {
    uint64_t time, duration;
    enum code_kind category;
    uint32_t name, text;
};

struct exporter {
    const struct view *view;
    struct json_writer json;
    struct period_counter periods;
    struct subset stacks, frames, functions, modules;
    struct profile_stack *own_stacks; // as `stacks`, with 1 + the positions of prefix and frame
    uint32_t *first_load, *next_load; // by thread, and by load: 1 + the index of a method load
    uint32_t *frame_of_function;      // by position in `functions`: one with a file, if any has
    struct {
        char *key;
    } * strings;
    struct buffer text;
};

// Writes a column: the statement is run for each `i` below `count`.
#define COLUMN(key, count, statement)        \
    do {                                     \
        json_open_array(json, key);          \
        for (size_t i = 0; i < (count); i++) \
            statement;                       \
        json_close(json);                    \
    } while (0)

static void open_table(struct json_writer *json, const char *key, size_t length)
{
    json_open_object(json, key);
    json_put_number(json, "length", length);
}

// `value` is JSON.
static void constant_columns(struct json_writer *json, size_t count, const char *value,
                             const char *const *keys)
{
    for (; *keys; keys++)
        COLUMN(*keys, count, json_put_raw(json, NULL, value));
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Null when `number` is 0.
static void put_optional(struct json_writer *json, uint64_t number, uint64_t value)
{
    if (number)
        json_put_number(json, NULL, value);
    else
        json_put_null(json, NULL);
}

static void subset_add(struct subset *subset, uint32_t row)
{
    if (!subset->number_of[row]) {
        arrput(subset->rows, row);
        subset->number_of[row] = (uint32_t)arrlenu(subset->rows);
    }
}

static void subset_clear(struct subset *subset)
{
    array_each (row, subset->rows)
        subset->number_of[*row] = 0;
    array_clear(subset->rows);
}

static uint32_t string_number(struct exporter *exporter, const char *text)
{
    ptrdiff_t known = shgeti(exporter->strings, text);
    if (known >= 0)
        return (uint32_t)known;
    shputs(exporter->strings, ((__typeof__(*exporter->strings)){(char *)text}));
    return (uint32_t)shlenu(exporter->strings) - 1;
}

static void add_frame(struct exporter *exporter, uint32_t frame)
{
    const struct profile *profile = exporter->view->profile;
    uint32_t function = exporter->view->function_of[frame];
    subset_add(&exporter->frames, frame);
    subset_add(&exporter->functions, function);
    if (profile->functions[function].module)
        subset_add(&exporter->modules, profile->functions[function].module);
    size_t position = exporter->functions.number_of[function] - 1;
    if (position == arrlenu(exporter->frame_of_function))
        arrput(exporter->frame_of_function, frame);
    else if (*profile->frames[frame].file)
        exporter->frame_of_function[position] = frame;
}

// A stack's prefix must come before it.
static void gather_rows(struct exporter *exporter, const struct profile_sample *samples,
                        size_t count)
{
    const struct profile_stack *stacks = exporter->view->profile->stacks;
    AUTO_ARRAY uint32_t *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t stack = samples[i].stack; stack && !exporter->stacks.number_of[stack];
             stack = stacks[stack].parent)
            arrput(missing, stack);
        while (arrlenu(missing)) {
            uint32_t stack = arrpop(missing);
            subset_add(&exporter->stacks, stack);
            add_frame(exporter, stacks[stack].frame);
            struct profile_stack own = {exporter->stacks.number_of[stacks[stack].parent],
                                        exporter->frames.number_of[stacks[stack].frame]};
            arrput(exporter->own_stacks, own);
        }
    }
}

static void write_samples(struct exporter *exporter, const struct profile_sample *samples,
                          size_t count)
{
    const struct view *view = exporter->view;
    struct json_writer *json = &exporter->json;
    bool is_cpu = exporter->periods.period > 1;
    open_table(json, "samples", count);
    COLUMN("stack", count,
           json_put_number(json, NULL, exporter->stacks.number_of[samples[i].stack] - 1));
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

static void write_stacks(struct exporter *exporter)
{
    const struct profile *profile = exporter->view->profile;
    struct json_writer *json = &exporter->json;
    const struct profile_stack *own = exporter->own_stacks;
    size_t count = arrlenu(own);
    open_table(json, "stackTable", count);
    COLUMN("prefix", count, put_optional(json, own[i].parent, own[i].parent - 1));
    COLUMN("frame", count, json_put_number(json, NULL, own[i].frame - 1));
    COLUMN(
        "category", count,
        json_put_number(json, NULL, profile->frames[exporter->frames.rows[own[i].frame - 1]].kind));
    constant_columns(json, count, "0", KEYS("subcategory"));
    json_close(json);
}

static void write_frames(struct exporter *exporter)
{
    const struct profile_frame *frames = exporter->view->profile->frames;
    struct json_writer *json = &exporter->json;
    const uint32_t *rows = exporter->frames.rows;
    size_t count = arrlenu(rows);
    open_table(json, "frameTable", count);
    COLUMN(
        "func", count,
        json_put_number(json, NULL,
                        exporter->functions.number_of[exporter->view->function_of[rows[i]]] - 1));
    COLUMN("category", count, json_put_number(json, NULL, frames[rows[i]].kind));
    COLUMN("line", count, put_optional(json, frames[rows[i]].line, frames[rows[i]].line));
    constant_columns(json, count, "-1", KEYS("address"));
    constant_columns(json, count, "0", KEYS("inlineDepth", "subcategory", "innerWindowID"));
    constant_columns(json, count, "null", KEYS("nativeSymbol", "implementation", "column"));
    json_close(json);
}

static uint32_t function_name_number(struct exporter *exporter, size_t position)
{
    const struct view *view = exporter->view;
    buffer_truncate(&exporter->text, 0);
    append_function_label(&exporter->text, view, exporter->functions.rows[position],
                          view->profile->frames[exporter->frame_of_function[position]].kind);
    return string_number(exporter, buffer_text(&exporter->text));
}

static void write_functions(struct exporter *exporter)
{
    const struct profile *profile = exporter->view->profile;
    struct json_writer *json = &exporter->json;
    const uint32_t *rows = exporter->functions.rows, *frames = exporter->frame_of_function;
    size_t count = arrlenu(rows);
    open_table(json, "funcTable", count);
    COLUMN("name", count, json_put_number(json, NULL, function_name_number(exporter, i)));
    COLUMN("resource", count,
           json_put_signed(
               json, NULL,
               (int64_t)exporter->modules.number_of[profile->functions[rows[i]].module] - 1));
    COLUMN("fileName", count,
           put_optional(json, *profile->frames[frames[i]].file != 0,
                        string_number(exporter, profile->frames[frames[i]].file)));
    constant_columns(json, count, "false", KEYS("isJS", "relevantForJS"));
    constant_columns(json, count, "null", KEYS("lineNumber", "columnNumber"));
    json_close(json);

    rows = exporter->modules.rows;
    count = arrlenu(rows);
    open_table(json, "resourceTable", count);
    COLUMN("lib", count, json_put_number(json, NULL, rows[i] - 1));
    COLUMN("name", count,
           json_put_number(json, NULL,
                           string_number(exporter, exporter->view->module_labels[rows[i]])));
    COLUMN("type", count, json_put_number(json, NULL, RESOURCE_LIBRARY));
    constant_columns(json, count, "null", KEYS("host"));
    json_close(json);

    open_table(json, "nativeSymbols", 0);
    constant_columns(json, 0, "", KEYS("address", "functionSize", "libIndex", "name"));
    json_close(json);
}

static void link_loads(struct exporter *exporter)
{
    const struct profile *profile = exporter->view->profile;
    exporter->first_load = xcalloc(arrlenu(profile->threads), sizeof(uint32_t));
    exporter->next_load = xcalloc(arrlenu(profile->method_loads) + 1, sizeof(uint32_t));
    for (uint32_t load = (uint32_t)arrlenu(profile->method_loads); load--;) {
        uint32_t *first = &exporter->first_load[profile->method_loads[load].thread];
        exporter->next_load[load] = *first;
        *first = load + 1;
    }
}

// With `whole_process`, also the pauses and pool changes of the thread's process.
static struct mark *marks_of(struct exporter *exporter, uint32_t thread, bool whole_process)
{
    const struct view *view = exporter->view;
    const struct profile_thread *threads = view->profile->threads;
    struct mark *marks = NULL;
    for (size_t i = 0; whole_process && i < arrlenu(view->profile->markers); i++) {
        const struct profile_marker *marker = &view->profile->markers[i];
        if (threads[marker->thread].process != threads[thread].process ||
            !view_covers_marker(view, marker))
            continue;
        bool is_pause = marker->kind == MARKER_GC_PAUSE;
        AUTO_FREE char *text = xasprintf(is_pause ? "generation %u, %s" : "%u workers, %s",
                                         (unsigned)marker->value, marker->label);
        uint32_t name = string_number(exporter, is_pause ? "GC pause" : "Thread pool");
        arrput(marks,
               ((struct mark){marker->time, marker->duration, is_pause ? CODE_GC : CODE_RUNTIME,
                              name, string_number(exporter, text)}));
    }
    for (uint32_t next = exporter->first_load[thread]; next; next = exporter->next_load[next - 1]) {
        const struct profile_method_load *load = &view->profile->method_loads[next - 1];
        if (load->outcome == METHOD_PRECOMPILED || !view_covers(view, thread, load->time))
            continue;
        uint32_t name = string_number(exporter, "JIT");
        arrput(marks,
               ((struct mark){load->time, load->duration, CODE_JIT, name,
                              string_number(exporter, function_name(view, load->function))}));
    }
    return marks;
}

static void put_mark_data(struct exporter *exporter, const struct mark *mark)
{
    json_open_object(&exporter->json, NULL);
    json_put_string(&exporter->json, "type", "Activity");
    json_put_string(&exporter->json, "detail", exporter->strings[mark->text].key);
    json_close(&exporter->json);
}

static void write_markers(struct exporter *exporter, uint32_t thread, bool whole_process)
{
    struct json_writer *json = &exporter->json;
    AUTO_ARRAY struct mark *marks = marks_of(exporter, thread, whole_process);
    size_t count = arrlenu(marks);
    open_table(json, "markers", count);
    COLUMN("name", count, json_put_number(json, NULL, marks[i].name));
    COLUMN("startTime", count, json_put_scaled(json, NULL, marks[i].time, MILLISECONDS));
    COLUMN("endTime", count,
           json_put_scaled(json, NULL, marks[i].time + marks[i].duration, MILLISECONDS));
    COLUMN("phase", count,
           json_put_number(json, NULL, marks[i].duration ? PHASE_INTERVAL : PHASE_INSTANT));
    COLUMN("category", count, json_put_number(json, NULL, marks[i].category));
    COLUMN("data", count, put_mark_data(exporter, &marks[i]));
    json_close(json);
}

static void write_thread(struct exporter *exporter, const struct profile_sample *samples,
                         size_t count, bool is_first_of_process)
{
    struct json_writer *json = &exporter->json;
    const struct profile_thread *thread = &exporter->view->profile->threads[samples->thread];
    const struct profile_process *process = &exporter->view->profile->processes[thread->process];
    json_open_object(json, NULL);
    buffer_truncate(&exporter->text, 0);
    append_thread_name(&exporter->text, thread);
    json_put_string(json, "name", buffer_text(&exporter->text));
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

    sh_new_arena(exporter->strings);
    gather_rows(exporter, samples, count);
    write_samples(exporter, samples, count);
    write_stacks(exporter);
    write_frames(exporter);
    write_functions(exporter);
    write_markers(exporter, samples->thread, is_first_of_process);
    COLUMN("stringArray", shlenu(exporter->strings),
           json_put_string(json, NULL, exporter->strings[i].key));
    json_close(json);
    shfree(exporter->strings);
    array_clear(exporter->frame_of_function);
    array_clear(exporter->own_stacks);
}

static void write_meta(struct json_writer *json, const struct profile_info *info)
{
    static const char *const colors[CODE_KIND_COUNT] = {
        [CODE_LABEL] = "grey",        [CODE_UNKNOWN] = "grey",    [CODE_PRECOMPILED] = "blue",
        [CODE_TIER0] = "magenta",     [CODE_OPTIMIZED] = "green", [CODE_INLINED] = "lightgreen",
        [CODE_DYNAMIC] = "lightblue", [CODE_GC] = "orange",       [CODE_JIT] = "purple",
        [CODE_RUNTIME] = "yellow",    [CODE_NATIVE] = "brown",    [CODE_KERNEL] = "red"};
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
                 "\"data\":[{\"key\":\"detail\",\"label\":\"Detail\",\"format\":\"string\","
                 "\"searchable\":true}]}]");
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

static void put_library(struct json_writer *json, const struct profile_module *module)
{
    json_open_object(json, NULL);
    json_put_string(json, "name", module->name);
    json_put_string(json, "debugName", module->name);
    json_put_string(json, "path", module->path);
    json_put_string(json, "debugPath", module->path);
    json_put_string(json, "breakpadId", "");
    json_put_string(json, "codeId", module->identity.id);
    json_put_string(json, "arch", "");
    json_close(json);
}

bool export_firefox(const struct view *view, FILE *stream, struct error *error)
{
    (void)error;
    const struct profile *profile = view->profile;
    struct exporter exporter = {view, {stream}, period_counter_of(view)};
    struct subset *subsets[] = {&exporter.stacks, &exporter.frames, &exporter.functions,
                                &exporter.modules};
    size_t sizes[] = {arrlenu(profile->stacks), arrlenu(profile->frames),
                      arrlenu(profile->functions), arrlenu(profile->modules)};
    for (size_t i = 0; i < COUNT_OF(subsets); i++)
        subsets[i]->number_of = xcalloc(sizes[i], sizeof(uint32_t));
    link_loads(&exporter);

    struct json_writer *json = &exporter.json;
    json_open_object(json, NULL);
    write_meta(json, &profile->info);
    COLUMN("libs", arrlenu(profile->modules) - 1, put_library(json, &profile->modules[i + 1]));
    json_open_array(json, "threads");
    AUTO_FREE bool *process_seen = xcalloc(arrlenu(profile->processes), sizeof *process_seen);
    AUTO_ARRAY struct profile_sample *samples = samples_by_thread(view);
    for (size_t first = 0, count; first < arrlenu(samples); first += count) {
        count = thread_run_length(samples + first, samples + arrlenu(samples));
        bool *seen = &process_seen[profile->threads[samples[first].thread].process];
        write_thread(&exporter, samples + first, count, !*seen);
        *seen = true;
        for (size_t i = 0; i < COUNT_OF(subsets); i++)
            subset_clear(subsets[i]);
    }
    json_close(json);
    json_close(json);
    json_finish(json);

    for (size_t i = 0; i < COUNT_OF(subsets); i++) {
        arrfree(subsets[i]->rows);
        free(subsets[i]->number_of);
    }
    arrfree(exporter.frame_of_function);
    arrfree(exporter.own_stacks);
    free(exporter.first_load);
    free(exporter.next_load);
    buffer_deinit(&exporter.text);
    return true;
}
