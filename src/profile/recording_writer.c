#include "base/buffer.h"
#include "os/new_file.h"
#include "profile/recording.h"
#include "profile/recording_schema.h"
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1,
    CHUNK_HEADER_SIZE = 8
};

struct recording_writer {
    FILE *stream;
    char *path;
    ZSTD_CCtx *compressor;
    struct error failure; // a chunk after a partly written one could never be read
    uint64_t size;
    size_t written[TABLE_COUNT];
    struct buffer as_written[TABLE_COUNT]; // the rows of each rewritable table
    struct buffer payload, column, chunk;
};

// The rows of one table that go into a chunk: those listed, or else `count` from `first` on.
struct batch {
    const struct recording_table *table;
    const uint8_t *rows;
    const size_t *listed;
    size_t first, count;
};

static bool write_bytes(struct recording_writer *writer, struct span bytes)
{
    writer->size += bytes.size;
    return fwrite(bytes.data, 1, bytes.size, writer->stream) == bytes.size ||
           error_set_errno(&writer->failure, "cannot write %s", writer->path);
}

static bool still_good(const struct recording_writer *writer, struct error *error)
{
    return !writer->failure.message[0] || error_set(error, "%s", writer->failure.message);
}

struct recording_writer *recording_writer_open(const char *path, bool overwrite,
                                               struct error *error)
{
    FILE *stream = new_file_open(path, overwrite, error);
    if (!stream)
        return NULL;
    struct recording_writer *writer = xcalloc(1, sizeof *writer);
    writer->stream = stream;
    writer->path = xstrdup(path);
    buffer_string(&writer->chunk, RECORDING_MAGIC);
    buffer_u32(&writer->chunk, RECORDING_VERSION);
    if (write_bytes(writer, buffer_span(&writer->chunk)))
        return writer;
    recording_writer_close(writer, error);
    return NULL;
}

static void encode_column(const struct batch *batch, const struct recording_column *column,
                          struct buffer *out)
{
    uint64_t previous = 0;
    for (size_t i = 0; i < batch->count; i++) {
        size_t index = batch->listed ? batch->listed[i] : batch->first + i;
        const uint8_t *row = batch->rows + index * batch->table->row_size;
        uint64_t value = recording_field(row, column);
        const char *text;
        switch (column->coding) {
        case CODING_NUMBER:
            buffer_varint(out, value);
            break;
        case CODING_DELTA:
            buffer_signed_varint(out, (int64_t)(value - previous));
            previous = value;
            break;
        case CODING_SIGNED:
            buffer_signed_varint(out, (int32_t)value);
            break;
        case CODING_BACK:
            buffer_varint(out, index - value);
            break;
        case CODING_STRING:
            memcpy(&text, row + column->offset, sizeof text);
            buffer_string(out, text ? text : "");
            buffer_u8(out, 0);
            break;
        }
    }
}

static void end_column(struct recording_writer *writer, size_t number)
{
    buffer_varint(&writer->payload, number);
    buffer_varint(&writer->payload, writer->column.size);
    buffer_append(&writer->payload, writer->column.data, writer->column.size);
    buffer_truncate(&writer->column, 0);
}

// Lists the rows that are new or differ from `as_written`, and brings that up to date.
static size_t *changed_rows(struct recording_rows rows, size_t first, size_t row_size,
                            struct buffer *as_written)
{
    size_t *changed = NULL;
    for (size_t index = first; index < rows.count; index++) {
        const uint8_t *row = rows.data + index * row_size;
        size_t offset = (index - first) * row_size;
        if (offset == as_written->size)
            buffer_extend(as_written, row_size);
        else if (memcmp(as_written->data + offset, row, row_size) == 0)
            continue;
        memcpy(as_written->data + offset, row, row_size);
        arrput(changed, index);
    }
    return changed;
}

// Returns how many rows it added to the payload.
static size_t encode_table(struct recording_writer *writer, struct profile *profile,
                           enum recording_table_id id)
{
    const struct recording_table *table = &recording_tables[id];
    struct recording_rows rows = recording_rows(profile, id);
    struct batch batch = {table, rows.data, .count = rows.count};
    AUTO_ARRAY size_t *changed = NULL;
    if (table->growth == ROWS_REWRITTEN) {
        changed = changed_rows(rows, id != TABLE_INFO, table->row_size, &writer->as_written[id]);
        batch.listed = changed;
        batch.count = arrlenu(changed);
    } else if (table->growth == ROWS_APPENDED) {
        batch.first = 1 + writer->written[id];
        batch.count = rows.count - batch.first;
        writer->written[id] += batch.count;
    }
    if (!batch.count)
        return 0;
    buffer_varint(&writer->payload, id);
    buffer_varint(&writer->payload, batch.count);
    buffer_varint(&writer->payload, table->column_count + (changed != NULL));
    array_each (index, changed)
        buffer_varint(&writer->column, *index);
    if (changed)
        end_column(writer, RECORDING_ROW_COLUMN);
    for (size_t i = 0; i < table->column_count; i++) {
        encode_column(&batch, &table->columns[i], &writer->column);
        end_column(writer, i + 1);
    }
    return batch.count;
}

static bool write_chunk(struct recording_writer *writer, size_t row_count)
{
    if (!writer->compressor) {
        writer->compressor = ZSTD_createCCtx();
        if (!writer->compressor)
            return error_set(&writer->failure, "cannot write %s: out of memory", writer->path);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    }
    size_t cost = writer->payload.size + row_count * RECORDING_ROW_COST;
    size_t least = cost / RECORDING_MAX_EXPANSION + 1;
    size_t room = max_u64(ZSTD_compressBound(writer->payload.size), least);
    buffer_truncate(&writer->chunk, 0);
    uint8_t *header = buffer_extend(&writer->chunk, CHUNK_HEADER_SIZE + room);
    uint8_t *body = header + CHUNK_HEADER_SIZE;
    size_t size =
        ZSTD_compress2(writer->compressor, body, room, writer->payload.data, writer->payload.size);
    if (ZSTD_isError(size) || room > UINT32_MAX)
        return error_set(&writer->failure, "cannot write %s: %s", writer->path,
                         ZSTD_isError(size) ? ZSTD_getErrorName(size) : "a chunk is over 4 GiB");
    // Padding keeps even the most repetitive recording within the reader's limit on expansion.
    if (size < least) {
        memset(body + size, 0, least - size);
        size = least;
    }
    uint32_t sizes[] = {(uint32_t)size, ~(uint32_t)size};
    memcpy(header, sizes, sizeof sizes);
    return write_bytes(writer, span_of(header, CHUNK_HEADER_SIZE + size));
}

bool recording_writer_flush(struct recording_writer *writer, struct profile *profile,
                            struct error *error)
{
    buffer_truncate(&writer->payload, 0);
    size_t row_count = 0;
    for (enum recording_table_id id = 0; id < TABLE_COUNT; id++) {
        row_count += encode_table(writer, profile, id);
        if (recording_tables[id].growth == ROWS_DRAINED)
            recording_resize(profile, id, 0);
    }
    if (row_count && still_good(writer, NULL))
        write_chunk(writer, row_count);
    return still_good(writer, error);
}

uint64_t recording_writer_size(const struct recording_writer *writer)
{
    return writer->size;
}

bool recording_writer_close(struct recording_writer *writer, struct error *error)
{
    if (fclose(writer->stream) != 0 && still_good(writer, NULL))
        error_format_errno(&writer->failure, "cannot write %s", writer->path);
    bool good = still_good(writer, error);
    ZSTD_freeCCtx(writer->compressor);
    for (size_t id = 0; id < TABLE_COUNT; id++)
        buffer_deinit(&writer->as_written[id]);
    buffer_deinit(&writer->payload);
    buffer_deinit(&writer->column);
    buffer_deinit(&writer->chunk);
    free(writer->path);
    free(writer);
    return good;
}
