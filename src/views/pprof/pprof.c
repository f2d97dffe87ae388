#include "views/pprof/pprof.h"

#include "profile.pb-c.h"
#include "views/exports.h"
#include "views/names.h"
#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    GZIP_WINDOW_BITS = 15 + 16,
    GZIP_MEMORY_LEVEL = 8,
    LABEL_COUNT = 3
};

struct pair_index {
    struct pair {
        uint32_t first, second;
    } key;
};

// All that a sample's path needs of a stack, side by side, since memory is what it waits for.
struct step {
    uint32_t location;
    uint32_t caller; // the stack of the next location
};

// Protobuf messages merge when they are concatenated, so the profile is written as many that each
// hold one row, and never exists in memory uncompressed. An ID is a position in its table plus 1.
struct pprof_encoder {
    const struct view *view;
    const struct pprof_types *types;
    struct buffer *out;
    struct buffer plain, text;
    z_stream gzip;
    struct string_numbers strings;
    struct pair_index *functions; // the strings of the name and of the file
    struct pair_index *locations; // a frame, and the location that it was inlined into or 0
    uint64_t *path;               // stb_ds array of one sample's locations
    uint32_t *added_stacks;       // stb_ds array of those that pprof_add gave a step
    // These are all zeros between messages.
    struct step *steps;    // by stack
    uint32_t *function_of; // by frame
    uint32_t *location_of; // by frame, unless it is inlined and so has one for each host
    bool *has_mapping;     // by module
};

static void compress_plain(struct pprof_encoder *encoder, int flush)
{
    encoder->gzip.next_in = buffer_span(&encoder->plain).data;
    encoder->gzip.avail_in = (uInt)encoder->plain.size;
    do {
        encoder->gzip.next_out = buffer_extend(encoder->out, BLOCK_SIZE);
        encoder->gzip.avail_out = BLOCK_SIZE;
        deflate(&encoder->gzip, flush);
        buffer_truncate(encoder->out, encoder->out->size - encoder->gzip.avail_out);
    } while (!encoder->gzip.avail_out);
    buffer_truncate(&encoder->plain, 0);
}

static void emit(struct pprof_encoder *encoder, Pprof__Profile part)
{
    part.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor);
    pprof__profile__pack(&part,
                         buffer_extend(&encoder->plain, pprof__profile__get_packed_size(&part)));
    if (encoder->plain.size >= BLOCK_SIZE)
        compress_plain(encoder, Z_NO_FLUSH);
}

static uint32_t string_index(struct pprof_encoder *encoder, const char *text)
{
    size_t known = string_count(&encoder->strings);
    uint32_t index = string_number(&encoder->strings, text);
    if (index == known)
        emit(encoder, (Pprof__Profile){.n_string_table = 1, .string_table = (char **)&text});
    return index;
}

// Returns the pair's ID, and whether it is new.
static bool add_pair(struct pair_index **index, struct pair pair, uint32_t *id)
{
    ptrdiff_t found = hmgeti(*index, pair);
    if (found < 0)
        hmputs(*index, ((struct pair_index){pair}));
    *id = found < 0 ? (uint32_t)hmlenu(*index) : (uint32_t)found + 1;
    return found < 0;
}

static uint32_t function_id(struct pprof_encoder *encoder, uint32_t frame)
{
    uint32_t *id = &encoder->function_of[frame];
    if (*id)
        return *id;
    const struct profile_frame *row = &encoder->view->profile->frames[frame];
    buffer_truncate(&encoder->text, 0);
    append_function_label(&encoder->text, encoder->view, encoder->view->function_of[frame],
                          row->kind);
    uint32_t name = string_index(encoder, buffer_text(&encoder->text));
    uint32_t file = string_index(encoder, row->file);
    if (add_pair(&encoder->functions, (struct pair){name, file}, id)) {
        // With no system name, pprof does not take the name for C++ and strip its parameters.
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = *id;
        function.name = name;
        function.filename = file;
        emit(encoder,
             (Pprof__Profile){.n_function = 1, .function = &(Pprof__Function *){&function}});
    }
    return *id;
}

static void emit_mapping(struct pprof_encoder *encoder, size_t id, const char *file,
                         const char *build)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = id;
    mapping.filename = string_index(encoder, file);
    mapping.build_id = string_index(encoder, build);
    // These keep pprof from looking for the binary to symbolize it.
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    emit(encoder, (Pprof__Profile){.n_mapping = 1, .mapping = &(Pprof__Mapping *){&mapping}});
}

static uint32_t module_of(const struct profile *profile, uint32_t frame)
{
    return profile->functions[profile->frames[frame].function].module;
}

static uint32_t mapping_id(struct pprof_encoder *encoder, uint32_t frame)
{
    uint32_t id = module_of(encoder->view->profile, frame);
    const struct profile_module *module = &encoder->view->profile->modules[id];
    if (id && !encoder->has_mapping[id])
        emit_mapping(encoder, id, *module->path ? module->path : module->name, module->identity.id);
    encoder->has_mapping[id] = true;
    return id;
}

static void emit_location(struct pprof_encoder *encoder, uint32_t id)
{
    const struct profile *profile = encoder->view->profile;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    AUTO_ARRAY Pprof__Line *lines = NULL;
    for (uint32_t next = id; next; next = encoder->locations[next - 1].key.second) {
        uint32_t frame = encoder->locations[next - 1].key.first;
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function_id(encoder, frame);
        line.line = profile->frames[frame].line;
        arrput(lines, line);
        location.mapping_id = mapping_id(encoder, frame);
    }
    AUTO_ARRAY Pprof__Line **pointers = NULL;
    array_each (line, lines)
        arrput(pointers, line);
    location.n_line = arrlenu(pointers);
    location.line = pointers;
    emit(encoder, (Pprof__Profile){.n_location = 1, .location = &(Pprof__Location *){&location}});
}

static uint32_t location_id(struct pprof_encoder *encoder, uint32_t frame, uint32_t host)
{
    uint32_t id;
    if (add_pair(&encoder->locations, (struct pair){frame, host}, &id))
        emit_location(encoder, id);
    return id;
}

// The stack's parent must have its step.
static void find_step(struct pprof_encoder *encoder, size_t index)
{
    const struct profile *profile = encoder->view->profile;
    struct profile_stack stack = profile->stacks[index];
    uint32_t *known = &encoder->location_of[stack.frame];
    if (!*known && profile->frames[stack.frame].kind == CODE_INLINED) {
        struct step host = encoder->steps[stack.parent];
        encoder->steps[index] =
            (struct step){location_id(encoder, stack.frame, host.location), host.caller};
        return;
    }
    if (!*known)
        *known = location_id(encoder, stack.frame, 0);
    encoder->steps[index] = (struct step){*known, stack.parent};
}

static Pprof__ValueType value_type(struct pprof_encoder *encoder, const char *name, enum unit unit)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = string_index(encoder, name);
    type.unit = string_index(encoder, unit_name(unit));
    return type;
}

static void emit_header(struct pprof_encoder *encoder, uint64_t delay)
{
    const struct view *view = encoder->view;
    const struct profile_info *info = &view->profile->info;
    const struct pprof_types *types = encoder->types;
    string_index(encoder, "");
    Pprof__ValueType count = value_type(encoder, types->count ? types->count : "", UNIT_COUNT);
    Pprof__ValueType weight = value_type(encoder, types->weight, view->unit);
    Pprof__ValueType period = value_type(encoder, types->period, types->period_unit);
    emit(encoder, (Pprof__Profile){
                      .n_sample_type = types->count ? 2 : 1,
                      .sample_type = (Pprof__ValueType *[]){&count, &weight} + !types->count,
                      .time_nanos = (int64_t)(info->start_unix_ns + view->selection.from + delay),
                      .duration_nanos = (int64_t)view_duration(view),
                      .period_type = &period,
                      .period = (int64_t)period_counter_of(view).period,
                  });
    // The first mapping names the profile.
    emit_mapping(encoder, arrlenu(view->profile->modules), info->program, "");
}

// `labels` may be NULL.
static void emit_sample(struct pprof_encoder *encoder, uint32_t stack, uint64_t count,
                        uint64_t weight, Pprof__Label *labels)
{
    array_clear(encoder->path);
    for (; stack; stack = encoder->steps[stack].caller)
        arrput(encoder->path, encoder->steps[stack].location);
    int64_t values[2] = {(int64_t)count, (int64_t)weight};
    Pprof__Label *pointers[LABEL_COUNT];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_id = arrlenu(encoder->path);
    sample.location_id = encoder->path;
    sample.n_value = encoder->types->count ? 2 : 1;
    sample.value = values + !encoder->types->count;
    sample.label = pointers;
    for (; labels && sample.n_label < LABEL_COUNT; sample.n_label++)
        pointers[sample.n_label] = &labels[sample.n_label];
    emit(encoder, (Pprof__Profile){.n_sample = 1, .sample = &(Pprof__Sample *){&sample}});
}

static void *allocate(void *context, uInt count, uInt size)
{
    (void)context;
    return xcalloc(count, size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

struct pprof_encoder *pprof_encoder_new(const struct view *view, const struct pprof_types *types)
{
    const struct profile *profile = view->profile;
    struct pprof_encoder *encoder = xcalloc(1, sizeof *encoder);
    *encoder =
        (struct pprof_encoder){view,
                               types,
                               .gzip = {.zalloc = allocate, .zfree = release},
                               .steps = xcalloc(arrlenu(profile->stacks), sizeof(struct step)),
                               .function_of = xcalloc(arrlenu(profile->frames), sizeof(uint32_t)),
                               .location_of = xcalloc(arrlenu(profile->frames), sizeof(uint32_t)),
                               .has_mapping = xcalloc(arrlenu(profile->modules), sizeof(bool))};
    // It can fail only for want of memory, which `allocate` does not return from.
    deflateInit2(&encoder->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    return encoder;
}

void pprof_encoder_free(struct pprof_encoder **owner)
{
    struct pprof_encoder *encoder = *owner;
    deflateEnd(&encoder->gzip);
    buffer_deinit(&encoder->plain);
    buffer_deinit(&encoder->text);
    arrfree(encoder->path);
    free(encoder->steps);
    free(encoder->function_of);
    free(encoder->location_of);
    free(encoder->has_mapping);
    free(encoder);
}

void pprof_begin(struct pprof_encoder *encoder, uint64_t delay, struct buffer *out)
{
    encoder->out = out;
    deflateReset(&encoder->gzip);
    emit_header(encoder, delay);
}

size_t pprof_add(struct pprof_encoder *encoder, uint32_t stack, uint64_t count, uint64_t weight)
{
    size_t first_new = arrlenu(encoder->added_stacks);
    for (uint32_t next = stack; next && !encoder->steps[next].location;
         next = encoder->view->profile->stacks[next].parent)
        arrput(encoder->added_stacks, next);
    for (size_t i = arrlenu(encoder->added_stacks); i-- > first_new;)
        find_step(encoder, encoder->added_stacks[i]);
    emit_sample(encoder, stack, count, weight, NULL);
    return encoder->gzip.total_in + encoder->plain.size;
}

void pprof_end(struct pprof_encoder *encoder)
{
    compress_plain(encoder, Z_FINISH);
    array_each (stack, encoder->added_stacks)
        encoder->steps[*stack] = (struct step){0};
    for (size_t i = 0; i < hmlenu(encoder->locations); i++) {
        uint32_t frame = encoder->locations[i].key.first;
        encoder->function_of[frame] = encoder->location_of[frame] = 0;
        encoder->has_mapping[module_of(encoder->view->profile, frame)] = false;
    }
    arrfree(encoder->added_stacks);
    string_numbers_deinit(&encoder->strings);
    hmfree(encoder->functions);
    hmfree(encoder->locations);
}

static void label_thread(struct pprof_encoder *encoder, uint32_t index,
                         Pprof__Label labels[LABEL_COUNT])
{
    static const char *const keys[LABEL_COUNT] = {"thread", "tid", "pid"};
    const struct profile_thread *thread = &encoder->view->profile->threads[index];
    uint32_t ids[LABEL_COUNT] = {0, thread->tid,
                                 encoder->view->profile->processes[thread->process].pid};
    for (size_t i = 0; i < LABEL_COUNT; i++) {
        buffer_truncate(&encoder->text, 0);
        if (i == 0)
            append_thread_name(&encoder->text, thread);
        else
            append_decimal(&encoder->text, ids[i], 0);
        pprof__label__init(&labels[i]);
        labels[i].key = string_index(encoder, keys[i]);
        labels[i].str = string_index(encoder, buffer_text(&encoder->text));
    }
}

// Adds up the samples of each stack in the first of them, and returns how many are left.
// `place_of` is by stack, and all zeros before and after.
static size_t merge_by_stack(struct profile_sample *samples, size_t count, uint32_t *place_of,
                             uint64_t *counts)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct profile_sample sample = samples[i];
        uint32_t *place = &place_of[sample.stack];
        if (*place) {
            samples[*place - 1].weight += sample.weight;
        } else {
            samples[kept] = sample;
            *place = (uint32_t)++kept;
        }
        counts[*place - 1] += sample.count;
    }
    for (size_t i = 0; i < kept; i++)
        place_of[samples[i].stack] = 0;
    return kept;
}

static void emit_thread(struct pprof_encoder *encoder, struct profile_sample *samples, size_t count,
                        uint32_t *place_of)
{
    Pprof__Label labels[LABEL_COUNT];
    if (samples->thread)
        label_thread(encoder, samples->thread, labels);
    AUTO_FREE uint64_t *counts = xcalloc(count, sizeof *counts);
    count = merge_by_stack(samples, count, place_of, counts);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&encoder->steps[samples[min_u64(i + 2, count - 1)].stack]);
        emit_sample(encoder, samples[i].stack, counts[i], samples[i].weight,
                    samples->thread ? labels : NULL);
    }
}

static void emit_whole_view(struct pprof_encoder *encoder)
{
    const struct view *view = encoder->view;
    for (size_t stack = 1; stack < arrlenu(view->profile->stacks); stack++)
        if (view->reached[stack])
            find_step(encoder, stack);
    AUTO_FREE uint32_t *place_of = xcalloc(arrlenu(view->profile->stacks), sizeof *place_of);
    AUTO_ARRAY struct profile_sample *samples = samples_by_thread(view);
    for (size_t first = 0, count; first < arrlenu(samples); first += count) {
        count = thread_run_length(samples + first, samples + arrlenu(samples));
        emit_thread(encoder, samples + first, count, place_of);
    }
}

bool export_pprof(const struct view *view, FILE *stream, struct error *error)
{
    static const char *const names[EVENT_COUNT][2] = {{"samples", "cpu"},
                                                      {"samples", "wall"},
                                                      {"samples", "alloc_space"},
                                                      {"contentions", "delay"},
                                                      {"samples", "exceptions"}};
    (void)error;
    const char *const *name = names[view->selection.event];
    struct pprof_types types = {view->calls ? "calls" : name[0], name[1], name[1], view->unit};
    struct buffer bytes AUTO_BUFFER = {0};
    struct pprof_encoder *encoder CLEANUP(pprof_encoder_free) = pprof_encoder_new(view, &types);
    pprof_begin(encoder, 0, &bytes);
    emit_whole_view(encoder);
    pprof_end(encoder);
    fwrite(buffer_text(&bytes), 1, bytes.size, stream);
    return true;
}
