// A Windows PDB with one module, whose procedures and lines are an image's precompiled methods.
// See "The PDB File Format" in LLVM's documentation.
#include "base/table.h"
#include "base/text.h"
#include "formats/hex.h"
#include "formats/msf.h"
#include "formats/windows_pdb_tables.h"

enum stream {
    STREAM_INFO = 1,
    STREAM_TYPES,
    STREAM_DEBUG_INFO,
    STREAM_IDS,
    STREAM_NAMES, // this and the rest may have any number
    STREAM_GLOBALS,
    STREAM_PUBLICS,
    STREAM_RECORDS,
    STREAM_SECTIONS,
    STREAM_MODULE,
    STREAM_COUNT,
    NO_STREAM = 0xffff
};

enum {
    S_END = 0x0006,
    S_PUB32 = 0x110e,
    S_GPROC32 = 0x1110,
    S_PROCREF = 0x1125,
    DEBUG_S_LINES = 0xf2,
    DEBUG_S_FILECHKSMS = 0xf4,
    CODEVIEW_C13 = 4,
    PUBLIC_FUNCTION = 2,
    MAX_LINE = 0xffffff,
    MAX_FILES = 0xffff
};

struct writer {
    const struct code_symbols *code;
    const struct r2r_image *image;
    const struct pe_codeview *identity;
    struct buffer streams[STREAM_COUNT];
    uint32_t symbols_size, lines_size; // the two parts of the module's stream
};

struct address {
    uint16_t section; // counts from 1
    uint32_t offset;
};

static struct address address_of(const struct writer *writer, uint32_t rva)
{
    for (uint32_t i = 0; i < writer->image->pe->section_count; i++) {
        struct pe_range range = pe_section_at(writer->image->pe, i).range;
        if (pe_range_holds(range, rva))
            return (struct address){(uint16_t)(i + 1), rva - range.rva};
    }
    return (struct address){0};
}

#define WRITE_ALL(type, out, ...) \
    buffer_append(out, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define write_u16s(out, ...) WRITE_ALL(uint16_t, out, __VA_ARGS__)
#define write_u32s(out, ...) WRITE_ALL(uint32_t, out, __VA_ARGS__)

static void write_name(struct buffer *out, struct span name)
{
    buffer_append(out, name.data, name.size);
    buffer_u8(out, 0);
    buffer_align(out, 4);
}

// Starts a record of `fixed_size` bytes and a name. Gives the offset at which it ends.
static uint32_t begin_record(struct buffer *out, uint16_t kind, size_t fixed_size, struct span name)
{
    size_t size = align_up(4 + fixed_size + name.size + 1, 4), end = out->size + size;
    write_u16s(out, (uint16_t)(size - 2), kind);
    return (uint32_t)end;
}

static void write_procedure(struct buffer *out, const struct code_symbol *symbol,
                            struct address address)
{
    uint32_t end = begin_record(out, S_GPROC32, 35, symbol->name);
    // The parent, end and next scopes; the size; where the body starts and ends; the type.
    write_u32s(out, 0, end, 0, symbol->range.size, 0, 0, 0, address.offset);
    buffer_u16(out, address.section);
    buffer_u8(out, 0);
    write_name(out, symbol->name);
    write_u16s(out, 2, S_END);
}

static void write_publics(struct writer *writer, const struct pdb_hashed_name *names,
                          const uint32_t *offsets, size_t count)
{
    AUTO_BUFFER struct buffer table = {0};
    pdb_write_name_table(names, offsets, count, &table);
    struct buffer *out = &writer->streams[STREAM_PUBLICS];
    write_u32s(out, (uint32_t)table.size, (uint32_t)(count * sizeof *offsets), 0, 0, 0, 0, 0);
    buffer_append(out, table.data, table.size);
    buffer_append(out, offsets, count * sizeof *offsets); // by address
}

// Each method is a procedure of the module, a global reference to that, and a public symbol.
static void write_symbols(struct writer *writer)
{
    struct buffer *module = &writer->streams[STREAM_MODULE];
    struct buffer *records = &writer->streams[STREAM_RECORDS];
    size_t count = arrlenu(writer->code->symbols);
    AUTO_FREE uint32_t *publics = xcalloc(count, sizeof *publics);
    AUTO_FREE uint32_t *globals = xcalloc(count, sizeof *globals);
    buffer_u32(module, CODEVIEW_C13);
    for (size_t i = 0; i < count; i++) {
        const struct code_symbol *symbol = &writer->code->symbols[i];
        struct address address = address_of(writer, symbol->range.rva);
        publics[i] = (uint32_t)records->size;
        globals[i] = begin_record(records, S_PUB32, 10, symbol->name);
        write_u32s(records, PUBLIC_FUNCTION, address.offset);
        buffer_u16(records, address.section);
        write_name(records, symbol->name);

        begin_record(records, S_PROCREF, 10, symbol->name);
        write_u32s(records, 0, (uint32_t)module->size);
        buffer_u16(records, 1); // the module, counting from 1
        write_name(records, symbol->name);
        write_procedure(module, symbol, address);
    }
    writer->symbols_size = (uint32_t)module->size;

    AUTO_FREE struct pdb_hashed_name *names = pdb_hash_names(writer->code->symbols, count);
    pdb_write_name_table(names, globals, count, &writer->streams[STREAM_GLOBALS]);
    write_publics(writer, names, publics, count);
}

static void write_subsection(struct buffer *out, uint32_t kind, const struct buffer *contents)
{
    write_u32s(out, kind, (uint32_t)contents->size);
    buffer_append(out, contents->data, contents->size);
}

static void write_checksum(struct buffer *out, const char *hash)
{
    static const char *const kinds[] = {"MD5:", "SHA1:", "SHA256:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_starts_with(hash, kinds[i]))
            continue;
        const char *hex = hash + strlen(kinds[i]);
        if (strlen(hex) / 2 > UINT8_MAX)
            break;
        buffer_u8(out, (uint8_t)(strlen(hex) / 2));
        buffer_u8(out, (uint8_t)(i + 1));
        append_unhexed(hex, out);
        return;
    }
    buffer_u16(out, 0);
}

static void write_symbol_lines(const struct writer *writer, const struct code_symbol *symbol,
                               const uint32_t *file_ids, struct buffer *out)
{
    const uint32_t is_statement = 1U << 31;
    struct address address = address_of(writer, symbol->range.rva);
    write_u32s(out, address.offset, address.section, symbol->range.size);
    const struct code_line *lines = writer->code->lines + symbol->first_line;
    for (uint32_t start = 0, end = 0; start < symbol->line_count; start = end) {
        while (end < symbol->line_count && lines[end].file == lines[start].file)
            end++;
        write_u32s(out, file_ids[lines[start].file], end - start, 12 + 8 * (end - start));
        for (uint32_t i = start; i < end; i++)
            write_u32s(out, lines[i].offset,
                       (uint32_t)min_u64(lines[i].line, MAX_LINE) | is_statement);
    }
}

static void write_lines(struct writer *writer)
{
    struct buffer *module = &writer->streams[STREAM_MODULE];
    const struct code_file *files = writer->code->files;
    pdb_write_string_table(files, arrlenu(files), &writer->streams[STREAM_NAMES]);
    AUTO_FREE uint32_t *file_ids = xcalloc(arrlenu(files), sizeof *file_ids);
    AUTO_BUFFER struct buffer part = {0};
    for (size_t i = 0, name_offset = 1; i < arrlenu(files); i++) {
        file_ids[i] = (uint32_t)part.size;
        buffer_u32(&part, (uint32_t)name_offset);
        write_checksum(&part, files[i].hash);
        buffer_align(&part, 4);
        name_offset += strlen(files[i].path) + 1;
    }
    if (part.size)
        write_subsection(module, DEBUG_S_FILECHKSMS, &part);
    array_each (symbol, writer->code->symbols) {
        if (!symbol->line_count)
            continue;
        buffer_truncate(&part, 0);
        write_symbol_lines(writer, symbol, file_ids, &part);
        write_subsection(module, DEBUG_S_LINES, &part);
    }
    writer->lines_size = (uint32_t)module->size - writer->symbols_size;
    buffer_u32(module, 0); // no references to globals
}

// Says that a whole section belongs to the one module.
static void write_contribution(const struct writer *writer, uint32_t index, struct buffer *out)
{
    struct pe_section section = pe_section_at(writer->image->pe, index);
    write_u32s(out, index + 1, 0, section.range.size, section.characteristics, 0, 0, 0);
}

static void write_module_info(const struct writer *writer, struct buffer *out)
{
    const struct code_symbol *symbols = writer->code->symbols;
    uint32_t section = arrlenu(symbols) ? address_of(writer, symbols[0].range.rva).section : 0;
    buffer_u32(out, 0);
    write_contribution(writer, section ? section - 1 : 0, out);
    write_u16s(out, 0, STREAM_MODULE);
    write_u32s(out, writer->symbols_size, 0, writer->lines_size,
               (uint32_t)arrlenu(writer->code->files), 0, 0, 0);
    struct span name = span_of_string(path_file_name(writer->identity->path));
    buffer_append(out, name.data, name.size + 1);
    write_name(out, name);
}

static void write_contributions(const struct writer *writer, struct buffer *out)
{
    buffer_u32(out, 0xeffe0000 + 19970605);
    for (uint32_t i = 0; i < writer->image->pe->section_count; i++)
        write_contribution(writer, i, out);
}

static void write_section_map(const struct writer *writer, struct buffer *out)
{
    const uint16_t is_32_bit = 0x8, is_selector = 0x100, is_absolute = 0x200;
    uint16_t count = (uint16_t)writer->image->pe->section_count;
    write_u16s(out, count + 1, count + 1);
    for (uint16_t i = 0; i <= count; i++) {
        struct pe_section section = pe_section_at(writer->image->pe, i);
        uint32_t access = section.characteristics >> 29; // execute, read, write
        uint16_t flags = (uint16_t)(access >> 1 | (access & 1) << 2) | is_32_bit;
        write_u16s(out, flags | (i < count ? is_selector : is_absolute), 0, 0, i + 1, 0xffff,
                   0xffff);
        write_u32s(out, 0, i < count ? section.range.size : UINT32_MAX);
    }
}

static void write_file_list(const struct writer *writer, struct buffer *out)
{
    uint16_t count = (uint16_t)arrlenu(writer->code->files);
    write_u16s(out, 1, count, 0, count);
    size_t offset = 0;
    array_each (file, writer->code->files) {
        buffer_u32(out, (uint32_t)offset);
        offset += strlen(file->path) + 1;
    }
    array_each (file, writer->code->files)
        buffer_append(out, file->path, strlen(file->path) + 1);
    buffer_align(out, 4);
}

static void write_debug_info(struct writer *writer)
{
    enum {
        MODULES,
        CONTRIBUTIONS,
        SECTION_MAP,
        FILES,
        EDIT_NAMES,
        OPTIONAL_STREAMS,
        PART_COUNT
    };
    struct buffer parts[PART_COUNT] = {0};
    write_module_info(writer, &parts[MODULES]);
    write_contributions(writer, &parts[CONTRIBUTIONS]);
    write_section_map(writer, &parts[SECTION_MAP]);
    write_file_list(writer, &parts[FILES]);
    pdb_write_string_table(NULL, 0, &parts[EDIT_NAMES]);
    const int optional_stream_count = 11, section_headers = 5;
    for (int i = 0; i < optional_stream_count; i++)
        buffer_u16(&parts[OPTIONAL_STREAMS], i == section_headers ? STREAM_SECTIONS : NO_STREAM);

    const uint16_t toolset_14 = 0x8e00;
    struct buffer *out = &writer->streams[STREAM_DEBUG_INFO];
    write_u32s(out, UINT32_MAX, 19990903, writer->identity->age);
    write_u16s(out, STREAM_GLOBALS, toolset_14, STREAM_PUBLICS, 0, STREAM_RECORDS, 0);
    for (int i = MODULES; i <= FILES; i++)
        buffer_u32(out, (uint32_t)parts[i].size);
    write_u32s(out, 0, 0, (uint32_t)parts[OPTIONAL_STREAMS].size, (uint32_t)parts[EDIT_NAMES].size);
    write_u16s(out, 0, writer->image->machine, 0, 0);
    for (int i = 0; i < PART_COUNT; i++) {
        buffer_append(out, parts[i].data, parts[i].size);
        buffer_deinit(&parts[i]);
    }
}

static void write_info(struct writer *writer)
{
    static const char names[] = "/names";
    const uint32_t capacity = 2, has_id_stream = 20140508;
    uint32_t slot = (uint16_t)pdb_hash(span_of_string(names)) % capacity;
    struct buffer *out = &writer->streams[STREAM_INFO];
    write_u32s(out, 20000404, writer->image->pe->timestamp, writer->identity->age);
    buffer_append(out, writer->identity->guid, sizeof writer->identity->guid);
    buffer_u32(out, sizeof names);
    buffer_append(out, names, sizeof names);
    // A hash table of one named stream: its size, used slots, deleted slots, and the entry.
    write_u32s(out, 1, capacity, 1, 1U << slot, 0, 0, STREAM_NAMES);
    write_u32s(out, 0, has_id_stream);
}

static void write_no_types(struct buffer *out)
{
    const uint32_t header_size = 56, first_type = 0x1000, hash_buckets = 0x3ffff;
    write_u32s(out, 20040203, header_size, first_type, first_type, 0);
    write_u16s(out, NO_STREAM, NO_STREAM);
    write_u32s(out, sizeof(uint32_t), hash_buckets, 0, 0, 0, 0, 0, 0);
}

bool windows_pdb_write(const struct code_symbols *code, const struct r2r_image *image,
                       const struct pe_codeview *identity, struct buffer *out, struct error *error)
{
    if (arrlenu(code->files) > MAX_FILES)
        return error_set(error, "it has over %d source files, the limit of a PDB", MAX_FILES);
    struct writer writer = {code, image, identity};
    write_info(&writer);
    write_no_types(&writer.streams[STREAM_TYPES]);
    write_no_types(&writer.streams[STREAM_IDS]);
    buffer_append(&writer.streams[STREAM_SECTIONS], image->pe->section_headers.data,
                  image->pe->section_headers.size);
    write_symbols(&writer);
    write_lines(&writer);
    write_debug_info(&writer);
    bool written = msf_write(writer.streams, STREAM_COUNT, out, error);
    for (int i = 0; i < STREAM_COUNT; i++)
        buffer_deinit(&writer.streams[i]);
    return written;
}

bool windows_pdb_has_lines(struct span pdb)
{
    const size_t part_sizes = 24, header_size = 64;
    struct cursor info = cursor_at(msf_stream_start(pdb, STREAM_DEBUG_INFO), part_sizes);
    uint64_t file_list = header_size;
    for (int part = 0; part < 3; part++) // modules, contributions and the section map
        file_list += cursor_u32(&info);
    cursor_seek(&info, file_list + 2);
    return cursor_u16(&info) > 0;
}
