#include "profile/recording_schema.h"

#define FIELD(row, field) \
    offsetof(struct profile_##row, field), sizeof(((struct profile_##row *)0)->field)

static const struct recording_column info[] = {
    {FIELD(info, program), CODING_STRING},
    {FIELD(info, source), CODING_STRING},
    {FIELD(info, platform), CODING_STRING},
    {FIELD(info, start_unix_ns), CODING_NUMBER},
    {FIELD(info, duration), CODING_NUMBER},
    {FIELD(info, period), CODING_NUMBER},
    {FIELD(info, dropped_samples), CODING_NUMBER},
    {FIELD(info, dropped_events), CODING_NUMBER},
    {FIELD(info, events), CODING_NUMBER},
    {FIELD(info, has_calls), CODING_NUMBER, .choices = 2},
    {FIELD(info, complete), CODING_NUMBER, .choices = 2},
    {FIELD(info, wall_interval), CODING_NUMBER},
};

static const struct recording_column modules[] = {
    {FIELD(module, name), CODING_STRING},
    {FIELD(module, path), CODING_STRING},
    {FIELD(module, version), CODING_STRING},
    {FIELD(module, size), CODING_NUMBER},
    {FIELD(module, identity.kind), CODING_NUMBER, .choices = MODULE_NATIVE + 1},
    {FIELD(module, identity.id), CODING_STRING},
    {FIELD(module, identity.pdb_path), CODING_STRING},
    {FIELD(module, identity.pdb_id), CODING_STRING},
    {FIELD(module, identity.pdb_checksum), CODING_STRING},
    {FIELD(module, identity.pdb_is_portable), CODING_NUMBER, .choices = 2},
    {FIELD(module, identity.pdb_is_embedded), CODING_NUMBER, .choices = 2},
    {FIELD(module, image.use), CODING_NUMBER, .choices = IMAGE_REFUSED + 1},
    {FIELD(module, image.reason), CODING_STRING},
    {FIELD(module, image.remedy), CODING_STRING},
    {FIELD(module, image.target), CODING_STRING},
    {FIELD(module, image.major_version), CODING_NUMBER},
    {FIELD(module, image.minor_version), CODING_NUMBER},
};

static const struct recording_column processes[] = {
    {FIELD(process, pid), CODING_NUMBER},
    {FIELD(process, name), CODING_STRING},
    {FIELD(process, runtime), CODING_STRING},
};

static const struct recording_column threads[] = {
    {FIELD(thread, process), CODING_NUMBER, TABLE_PROCESSES},
    {FIELD(thread, tid), CODING_DELTA},
    {FIELD(thread, name), CODING_STRING},
};

static const struct recording_column functions[] = {
    {FIELD(function, name), CODING_STRING},
    {FIELD(function, module), CODING_NUMBER, TABLE_MODULES},
    {FIELD(function, token), CODING_NUMBER},
    {FIELD(function, qualified_name), CODING_STRING},
};

static const struct recording_column frames[] = {
    {FIELD(frame, function), CODING_DELTA, TABLE_FUNCTIONS},
    {FIELD(frame, kind), CODING_NUMBER, .choices = CODE_KIND_COUNT},
    {FIELD(frame, il_offset), CODING_SIGNED},
    {FIELD(frame, line), CODING_NUMBER},
    {FIELD(frame, address), CODING_NUMBER},
    {FIELD(frame, file), CODING_STRING},
    {FIELD(frame, file_hash), CODING_STRING},
};

static const struct recording_column stacks[] = {
    {FIELD(stack, parent), CODING_BACK},
    {FIELD(stack, frame), CODING_DELTA, TABLE_FRAMES},
};

static const struct recording_column samples[] = {
    {FIELD(sample, time), CODING_DELTA},
    {FIELD(sample, weight), CODING_NUMBER},
    {FIELD(sample, thread), CODING_NUMBER, TABLE_THREADS},
    {FIELD(sample, stack), CODING_DELTA, TABLE_STACKS},
    {FIELD(sample, count), CODING_NUMBER},
    {FIELD(sample, event), CODING_NUMBER, .choices = EVENT_COUNT},
};

static const struct recording_column method_loads[] = {
    {FIELD(method_load, time), CODING_DELTA},
    {FIELD(method_load, duration), CODING_NUMBER},
    {FIELD(method_load, thread), CODING_NUMBER, TABLE_THREADS},
    {FIELD(method_load, function), CODING_DELTA, TABLE_FUNCTIONS},
    {FIELD(method_load, outcome), CODING_NUMBER, .choices = METHOD_ADDITIONAL + 1},
};

static const struct recording_column markers[] = {
    {FIELD(marker, time), CODING_DELTA},
    {FIELD(marker, duration), CODING_NUMBER},
    {FIELD(marker, value), CODING_NUMBER},
    {FIELD(marker, thread), CODING_NUMBER, TABLE_THREADS},
    {FIELD(marker, kind), CODING_NUMBER, .choices = MARKER_THREAD_POOL + 1},
    {FIELD(marker, label), CODING_STRING},
};

#define TABLE(name, row, growth)                                                           \
    {                                                                                      \
#name, offsetof(struct profile, name), sizeof(struct profile_##row), growth, name, \
            COUNT_OF(name)                                                                 \
    }

const struct recording_table recording_tables[TABLE_COUNT] = {
    [TABLE_INFO] = TABLE(info, info, ROWS_REWRITTEN),
    [TABLE_MODULES] = TABLE(modules, module, ROWS_REWRITTEN),
    [TABLE_PROCESSES] = TABLE(processes, process, ROWS_REWRITTEN),
    [TABLE_THREADS] = TABLE(threads, thread, ROWS_REWRITTEN),
    [TABLE_FUNCTIONS] = TABLE(functions, function, ROWS_APPENDED),
    [TABLE_FRAMES] = TABLE(frames, frame, ROWS_APPENDED),
    [TABLE_STACKS] = TABLE(stacks, stack, ROWS_APPENDED),
    [TABLE_SAMPLES] = TABLE(samples, sample, ROWS_DRAINED),
    [TABLE_METHOD_LOADS] = TABLE(method_loads, method_load, ROWS_DRAINED),
    [TABLE_MARKERS] = TABLE(markers, marker, ROWS_DRAINED),
};

struct recording_rows recording_rows(struct profile *profile, enum recording_table_id id)
{
    if (id == TABLE_INFO)
        return (struct recording_rows){(uint8_t *)&profile->info, 1};
    uint8_t *array;
    memcpy(&array, (char *)profile + recording_tables[id].offset, sizeof array);
    return (struct recording_rows){array, arrlenu(array)};
}

void recording_resize(struct profile *profile, enum recording_table_id id, size_t count)
{
    struct recording_rows rows = recording_rows(profile, id);
    if (id == TABLE_INFO || count == rows.count)
        return;
    void *array = stbds_arrgrowf(rows.data, recording_tables[id].row_size, 0, count);
    stbds_header(array)->length = count;
    memcpy((char *)profile + recording_tables[id].offset, &array, sizeof array);
}
