#include "views/exports.h"
#include "views/names.h"

static void write_frames(struct json_writer *json, const struct view *view,
                         const struct frame_labels *labels)
{
    json_open_object(json, "shared");
    json_open_array(json, "frames");
    for (size_t i = 0; i < string_count(&labels->texts); i++) {
        const struct profile_frame *frame = &view->profile->frames[labels->first_frames[i]];
        json_open_object(json, NULL);
        json_put_string(json, "name", string_at(&labels->texts, i));
        json_put_string(json, "file",
                        *frame->file ? frame->file : function_module(view, frame->function)->name);
        if (view->options.lines && frame->line)
            json_put_number(json, "line", frame->line);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

// The format spells out every sample's path, so each label's number is made text only once.
struct numeral {
    char text[sizeof "4294967295,"];
    uint8_t size;
};

struct path_writer {
    const struct profile_stack *stacks;
    const uint32_t *label_of;
    struct numeral *numerals; // by label; this and `path` are stb_ds arrays
    uint32_t *path;
    struct buffer text;
};

static void path_writer_init(struct path_writer *paths, const struct view *view,
                             const struct frame_labels *labels)
{
    *paths = (struct path_writer){view->profile->stacks, labels->number_of};
    for (unsigned label = 0; label < string_count(&labels->texts); label++) {
        struct numeral numeral = {0};
        numeral.size = (uint8_t)snprintf(numeral.text, sizeof numeral.text, "%u,", label);
        arrput(paths->numerals, numeral);
    }
}

static void path_writer_deinit(struct path_writer *paths)
{
    arrfree(paths->numerals);
    arrfree(paths->path);
    buffer_deinit(&paths->text);
}

static void write_path(struct json_writer *json, struct path_writer *paths, uint32_t stack)
{
    array_clear(paths->path);
    for (; stack; stack = paths->stacks[stack].parent)
        arrput(paths->path, paths->label_of[paths->stacks[stack].frame]);
    size_t depth = arrlenu(paths->path);
    buffer_truncate(&paths->text, 0);
    char *next = buffer_extend(&paths->text, 1 + depth * sizeof(struct numeral));
    *next++ = '[';
    while (depth--) {
        const struct numeral *numeral = &paths->numerals[paths->path[depth]];
        memcpy(next, numeral->text, sizeof numeral->text);
        next += numeral->size;
    }
    memcpy(next - 1, "]", sizeof "]"); // over the last comma
    json_put_raw(json, NULL, paths->text.data);
}

// Returns the thread's weight.
static uint64_t write_thread(struct json_writer *json, const struct view *view,
                             struct path_writer *paths, const struct profile_sample *samples,
                             size_t count)
{
    const struct profile_thread *thread = &view->profile->threads[samples->thread];
    struct buffer name AUTO_BUFFER = {0};
    buffer_printf(&name, "%s (%u) ", view->profile->processes[thread->process].name,
                  view->profile->processes[thread->process].pid);
    append_thread_name(&name, thread);
    json_open_object(json, NULL);
    json_put_string(json, "type", "sampled");
    json_put_string(json, "name", name.data);
    json_put_string(json, "unit", view->unit == UNIT_COUNT ? "none" : unit_name(view->unit));

    AUTO_ARRAY uint64_t *weights = NULL;
    uint64_t sum = 0;
    json_open_array(json, "samples");
    for (size_t i = 0; i < count; i++) {
        sum += samples[i].weight;
        if (weights && samples[i].stack == samples[i - 1].stack) {
            arrlast(weights) += samples[i].weight;
            continue;
        }
        arrput(weights, samples[i].weight);
        __builtin_prefetch(&paths->stacks[samples[min_u64(i + 2, count - 1)].stack]);
        write_path(json, paths, samples[i].stack);
    }
    json_close(json);
    json_open_array(json, "weights");
    array_each (weight, weights)
        json_put_number(json, NULL, *weight);
    json_close(json);
    json_put_number(json, "startValue", 0);
    json_put_number(json, "endValue", sum);
    json_close(json);
    return sum;
}

bool export_speedscope(const struct view *view, FILE *stream, struct error *error)
{
    (void)error;
    struct frame_labels labels CLEANUP(frame_labels_deinit);
    frame_labels_init(&labels, view);
    struct path_writer paths CLEANUP(path_writer_deinit);
    path_writer_init(&paths, view, &labels);
    struct json_writer json = {stream};
    json_open_object(&json, NULL);
    json_put_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_put_string(&json, "exporter", "clrlens@" CLRLENS_VERSION);
    json_put_string(&json, "name", view->profile->info.program);
    write_frames(&json, view, &labels);

    AUTO_ARRAY struct profile_sample *samples = samples_by_thread(view);
    uint64_t heaviest = 0, heaviest_weight = 0;
    json_open_array(&json, "profiles");
    for (size_t first = 0, count, number = 0; first < arrlenu(samples); first += count, number++) {
        count = thread_run_length(samples + first, samples + arrlenu(samples));
        uint64_t weight = write_thread(&json, view, &paths, samples + first, count);
        heaviest = weight > heaviest_weight ? number : heaviest;
        heaviest_weight = max_u64(weight, heaviest_weight);
    }
    json_close(&json);
    json_put_number(&json, "activeProfileIndex", heaviest);
    json_close(&json);
    json_finish(&json);
    return true;
}
