#include "base/buffer.h"
#include "base/cursor.h"
#include "profile/recording.h"
#include "profile/recording_schema.h"
#include <zstd.h>

enum {
    MAX_KNOWN_COLUMNS = 64
};

// One table's part of a chunk.
struct part {
    size_t count;
    struct span columns[MAX_KNOWN_COLUMNS]; // by number; empty when absent
    size_t rows_before;
};

struct reader {
    struct profile *profile;
    ZSTD_DCtx *decompressor;
    struct buffer payload;
    struct part parts[TABLE_COUNT];
    // The rows of rewritable tables wait here until the whole chunk has proved sound.
    struct buffer pending[TABLE_COUNT];
    bool *unknown_rows; // stb_ds array: rows whose kind a later version introduced
};

static void reader_deinit(struct reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    buffer_deinit(&reader->payload);
    for (size_t id = 0; id < TABLE_COUNT; id++)
        buffer_deinit(&reader->pending[id]);
    arrfree(reader->unknown_rows);
}

bool recording_detect(struct span bytes)
{
    struct cursor in = cursor_of(bytes);
    return cursor_accept(&in, span_of(RECORDING_MAGIC, strlen(RECORDING_MAGIC) - strlen("\r\n")));
}

static bool split_payload(struct reader *reader, uint64_t row_budget, struct error *error)
{
    for (struct cursor in = cursor_of(buffer_span(&reader->payload)); cursor_remaining(&in);) {
        uint64_t id = cursor_varint(&in), count = cursor_varint(&in);
        uint64_t column_count = cursor_varint(&in);
        if (count > row_budget)
            return error_set(error, "it has more rows than its size allows");
        row_budget -= count;
        struct part *part = id < TABLE_COUNT ? &reader->parts[id] : NULL;
        if (part && part->count)
            return error_set(error, "it has its %s twice", recording_tables[id].name);
        if (part)
            part->count = count;
        for (uint64_t i = 0; i < column_count && !in.failed; i++) {
            uint64_t number = cursor_varint(&in);
            struct span bytes = cursor_bytes(&in, cursor_varint(&in));
            if (part && number < MAX_KNOWN_COLUMNS)
                part->columns[number] = bytes;
        }
        if (in.failed)
            return error_set(error, "a table runs past its end");
    }
    return true;
}

static bool decode_strings(struct reader *reader, const struct recording_table *table,
                           const struct recording_column *column, struct span bytes,
                           struct recording_rows rows)
{
    struct cursor in = cursor_of(bytes);
    const char *previous = profile_string(reader->profile, NULL);
    for (size_t i = 0; i < rows.count; i++) {
        const char *text = bytes.size ? cursor_string(&in) : "";
        if (strcmp(text, previous) != 0)
            previous = profile_string(reader->profile, text);
        memcpy(rows.data + i * table->row_size + column->offset, &previous, sizeof previous);
    }
    return !in.failed;
}

static bool decode_numbers(struct reader *reader, enum recording_table_id id,
                           const struct recording_column *column, struct span bytes,
                           struct recording_rows rows)
{
    const struct recording_table *table = &recording_tables[id];
    uint64_t highest = UINT64_MAX >> (64 - 8 * column->size);
    if (column->refers_to)
        highest = recording_rows(reader->profile, column->refers_to).count - 1;
    struct cursor in = cursor_of(bytes);
    uint64_t value = 0;
    for (size_t i = 0; i < rows.count && bytes.size; i++) {
        if (column->coding == CODING_DELTA) {
            value += (uint64_t)cursor_signed_varint(&in);
        } else if (column->coding == CODING_SIGNED) {
            value = (uint32_t)cursor_signed_varint(&in);
        } else if (column->coding == CODING_BACK) {
            highest = reader->parts[id].rows_before + i - 1;
            value = highest + 1 - cursor_varint(&in);
        } else {
            value = cursor_varint(&in);
        }
        if (value > highest)
            return false;
        if (column->choices && value >= column->choices) {
            value = 0;
            reader->unknown_rows[i] = true;
        }
        recording_set_field(rows.data + i * table->row_size, column, value);
    }
    return !in.failed;
}

// Makes room for the rows that a rewritable table's part adds, so that later tables may refer to
// them.
static bool reserve_rewritten(struct reader *reader, enum recording_table_id id)
{
    const struct part *part = &reader->parts[id];
    struct cursor in = cursor_of(part->columns[RECORDING_ROW_COLUMN]);
    size_t count = part->rows_before;
    for (size_t i = 0; i < part->count; i++) {
        uint64_t index = cursor_varint(&in);
        if (in.failed || index > count || (index == 0) != (id == TABLE_INFO))
            return false;
        count += index == count;
    }
    recording_resize(reader->profile, id, count);
    return true;
}

static void commit_rewritten(struct reader *reader, enum recording_table_id id)
{
    size_t row_size = recording_tables[id].row_size;
    uint8_t *rows = recording_rows(reader->profile, id).data;
    struct cursor in = cursor_of(reader->parts[id].columns[RECORDING_ROW_COLUMN]);
    for (size_t i = 0; i < reader->parts[id].count; i++)
        memcpy(rows + cursor_varint(&in) * row_size, reader->pending[id].data + i * row_size,
               row_size);
}

static void drop_unknown_rows(struct reader *reader, enum recording_table_id id,
                              struct recording_rows rows)
{
    if (!memchr(reader->unknown_rows, true, rows.count))
        return;
    size_t kept = 0, row_size = recording_tables[id].row_size;
    for (size_t i = 0; i < rows.count; i++)
        if (!reader->unknown_rows[i])
            memmove(rows.data + kept++ * row_size, rows.data + i * row_size, row_size);
    recording_resize(reader->profile, id, reader->parts[id].rows_before + kept);
}

static bool decode_part(struct reader *reader, enum recording_table_id id, struct error *error)
{
    const struct recording_table *table = &recording_tables[id];
    const struct part *part = &reader->parts[id];
    if (part->rows_before + part->count > INT32_MAX)
        return error_set(error, "it has too many %s", table->name);
    struct recording_rows rows = {.count = part->count};
    if (table->growth == ROWS_REWRITTEN) {
        if (!reserve_rewritten(reader, id))
            return error_set(error, "its %s are misnumbered", table->name);
        buffer_truncate(&reader->pending[id], 0);
        rows.data = buffer_extend(&reader->pending[id], rows.count * table->row_size);
    } else {
        recording_resize(reader->profile, id, part->rows_before + rows.count);
        rows.data = recording_rows(reader->profile, id).data + part->rows_before * table->row_size;
    }
    memset(rows.data, 0, rows.count * table->row_size);
    arrsetlen(reader->unknown_rows, rows.count);
    memset(reader->unknown_rows, false, rows.count);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct recording_column *column = &table->columns[i];
        if (column->coding == CODING_STRING
                ? !decode_strings(reader, table, column, part->columns[i + 1], rows)
                : !decode_numbers(reader, id, column, part->columns[i + 1], rows))
            return error_set(error, "column %zu of its %s has a bad value", i + 1, table->name);
    }
    if (table->growth == ROWS_DRAINED)
        drop_unknown_rows(reader, id, rows);
    return true;
}

// Takes all of the payload's rows into the profile, or none.
static bool read_payload(struct reader *reader, uint64_t row_budget, struct error *error)
{
    for (enum recording_table_id id = 0; id < TABLE_COUNT; id++)
        reader->parts[id] = (struct part){.rows_before = recording_rows(reader->profile, id).count};
    bool sound = split_payload(reader, row_budget, error);
    for (enum recording_table_id id = 0; sound && id < TABLE_COUNT; id++)
        sound = !reader->parts[id].count || decode_part(reader, id, error);
    for (enum recording_table_id id = 0; id < TABLE_COUNT; id++) {
        if (!sound)
            recording_resize(reader->profile, id, reader->parts[id].rows_before);
        else if (recording_tables[id].growth == ROWS_REWRITTEN)
            commit_rewritten(reader, id);
    }
    return sound;
}

static bool read_chunk(struct reader *reader, struct span body, struct error *error)
{
    uint64_t budget = (uint64_t)body.size * RECORDING_MAX_EXPANSION;
    size_t frame_size = ZSTD_findFrameCompressedSize(body.data, body.size);
    uint64_t size = ZSTD_getFrameContentSize(body.data, body.size);
    if (ZSTD_isError(frame_size) || size >= ZSTD_CONTENTSIZE_ERROR)
        return error_set(error, "its compressed data is not valid");
    if (size > budget)
        return error_set(error, "it expands more than %d times", RECORDING_MAX_EXPANSION);
    buffer_truncate(&reader->payload, 0);
    size_t result = ZSTD_decompressDCtx(reader->decompressor, buffer_extend(&reader->payload, size),
                                        size, body.data, frame_size);
    if (result != size)
        return error_set(error, "its contents fail their checksum");
    return read_payload(reader, (budget - size) / RECORDING_ROW_COST, error);
}

// A killed recorder never wrote the final duration, and views need a frame for every sample.
static void complete_samples(struct profile *profile)
{
    uint32_t unknown = 0;
    array_each (sample, profile->samples) {
        if (!profile->info.complete)
            profile->info.duration = max_u64(profile->info.duration, sample->time);
        if (!sample->stack && !unknown)
            unknown = profile_stack(profile, 0,
                                    profile_label_frame(profile, CODE_UNKNOWN, FRAME_UNKNOWN));
        if (!sample->stack)
            sample->stack = unknown;
    }
}

bool recording_read(struct span bytes, struct profile *profile, struct error *error)
{
    struct cursor in = cursor_of(bytes);
    if (!recording_detect(bytes))
        return error_set(error, bytes.size ? "not a clrlens recording" : "the file is empty");
    struct span magic = cursor_bytes(&in, strlen(RECORDING_MAGIC));
    uint32_t version = cursor_u32(&in);
    if (magic.size && !span_equal(magic, span_of_string(RECORDING_MAGIC)))
        return error_set(error, "its line endings were converted; copy it again as a binary file");
    if (in.failed)
        return error_set(error, "the recording is cut off inside its header");
    if (version != RECORDING_VERSION)
        return error_set(error, "the recording has format version %u, and this clrlens reads %d",
                         version, RECORDING_VERSION);
    struct reader reader CLEANUP(reader_deinit) = {profile, ZSTD_createDCtx()};
    if (!reader.decompressor)
        return error_set(error, "out of memory");

    for (size_t chunks = 0; cursor_remaining(&in); chunks++) {
        size_t start = in.position;
        uint32_t size = cursor_u32(&in), check = cursor_u32(&in);
        bool framed = in.failed || check == ~size;
        struct span body = cursor_bytes(&in, size);
        struct error cause = {"its size fails its check"};
        if (framed && !in.failed && read_chunk(&reader, body, &cause))
            continue;
        profile->info.complete = false;
        if (framed && in.failed)
            break;
        error_format_prefix(&cause, "the chunk at byte %zu of %zu is damaged", start, bytes.size);
        if (!chunks)
            return error_set(error, "%s", cause.message);
        profile->damage = profile_string(profile, cause.message);
        break;
    }
    complete_samples(profile);
    return true;
}
