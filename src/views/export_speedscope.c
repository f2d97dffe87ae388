#include "views/exports.h"
#include "views/names.h"

static void write_frames(struct json_writer *json, const struct view *view,
                         const struct frame_labels *labels)
{
    json_open_object(json, "shared");
    json_open_array(json, "frames");
    for (size_t i = 0; i < shlenu(labels->labels); i++) {
        const struct profile_frame *frame = &view->profile->frames[labels->labels[i].value];
        json_open_object(json, NULL);
        json_put_string(json, "name", labels->labels[i].key);
        json_put_string(json, "file",
                        *frame->file ? frame->file : function_module(view, frame->function)->name);
        if (view->options.lines && frame->line)
            json_put_number(json, "line", frame->line);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

// Returns the thread's weight.
static uint64_t write_thread(struct json_writer *json, const struct view *view,
                             const uint32_t *label_of, const struct profile_sample *samples,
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
    AUTO_ARRAY uint32_t *path = NULL;
    uint64_t sum = 0;
    json_open_array(json, "samples");
    for (size_t i = 0; i < count; i++) {
        sum += samples[i].weight;
        if (weights && samples[i].stack == samples[i - 1].stack) {
            arrlast(weights) += samples[i].weight;
            continue;
        }
        arrput(weights, samples[i].weight);
        for (uint32_t stack = samples[i].stack; stack; stack = view->profile->stacks[stack].parent)
            arrput(path, label_of[view->profile->stacks[stack].frame]);
        json_open_array(json, NULL);
        while (arrlenu(path))
            json_put_number(json, NULL, arrpop(path));
        json_close(json);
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
        uint64_t weight = write_thread(&json, view, labels.number_of, samples + first, count);
        heaviest = weight > heaviest_weight ? number : heaviest;
        heaviest_weight = max_u64(weight, heaviest_weight);
    }
    json_close(&json);
    json_put_number(&json, "activeProfileIndex", heaviest);
    json_close(&json);
    json_finish(&json);
    return true;
}
