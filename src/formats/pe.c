#include "formats/pe.h"

enum {
    LONGEST_EXPORTED_NAME = 4097, // with its NUL: the limit of Microsoft's tools
    DOS_SIGNATURE = 0x5a4d,
    PE_SIGNATURE = 0x4550,
    PE_HEADER_POINTER = 0x3c,
    MAGIC_32_BIT = 0x10b,
    MAGIC_64_BIT = 0x20b,
    MAX_SECTIONS = 96 // the limit of the Windows loader
};

static bool read_optional_header(struct pe_image *image, struct span bytes)
{
    struct cursor header = cursor_of(bytes);
    uint16_t magic = cursor_u16(&header);
    image->is_64_bit = magic == MAGIC_64_BIT;
    cursor_seek(&header, image->is_64_bit ? 24 : 28);
    image->image_base = image->is_64_bit ? cursor_u64(&header) : cursor_u32(&header);
    cursor_seek(&header, 56);
    image->size_of_image = cursor_u32(&header);
    image->size_of_headers = cursor_u32(&header);
    cursor_seek(&header, image->is_64_bit ? 108 : 92);
    uint32_t directory_count = cursor_u32(&header);
    for (uint32_t i = 0; i < directory_count && i < PE_DIRECTORY_COUNT; i++)
        image->directories[i] = pe_read_range(&header);
    return !header.failed && (image->is_64_bit || magic == MAGIC_32_BIT);
}

bool pe_has_signature(struct span bytes)
{
    struct cursor file = cursor_of(bytes);
    return cursor_u16(&file) == DOS_SIGNATURE;
}

bool pe_init(struct pe_image *image, struct span bytes, enum pe_layout layout, struct error *error)
{
    *image = (struct pe_image){.bytes = bytes, .layout = layout};
    if (!pe_has_signature(bytes))
        return error_set(error, "not a .NET assembly: it has no PE header");
    struct cursor file = cursor_at(bytes, PE_HEADER_POINTER);
    cursor_seek(&file, cursor_u32(&file));
    uint32_t signature = cursor_u32(&file);
    image->machine = cursor_u16(&file);
    image->section_count = cursor_u16(&file);
    image->timestamp = cursor_u32(&file);
    cursor_skip(&file, 8);
    uint16_t optional_size = cursor_u16(&file);
    cursor_skip(&file, 2);
    struct span optional_header = cursor_bytes(&file, optional_size);
    image->section_headers =
        cursor_bytes(&file, (uint64_t)image->section_count * PE_SECTION_HEADER_SIZE);
    if (file.failed || signature != PE_SIGNATURE || image->section_count > MAX_SECTIONS ||
        !read_optional_header(image, optional_header))
        return error_set(error, "the file is damaged: its PE header is not valid");

    for (uint32_t i = 0; layout == PE_FLAT && i < image->section_count; i++) {
        struct pe_section section = pe_section_at(image, i);
        uint64_t end = (uint64_t)section.file_offset + section.file_size;
        if (section.file_size && end > bytes.size)
            return error_set(error, "the file is damaged: it is cut short at %zu bytes",
                             bytes.size);
    }
    return true;
}

struct pe_section pe_section_at(const struct pe_image *image, uint32_t index)
{
    struct cursor header =
        cursor_at(image->section_headers, (uint64_t)index * PE_SECTION_HEADER_SIZE);
    struct pe_section section = {0};
    cursor_copy(&header, 8, section.name);
    section.range.size = cursor_u32(&header);
    section.range.rva = cursor_u32(&header);
    section.file_size = cursor_u32(&header);
    section.file_offset = cursor_u32(&header);
    cursor_skip(&header, 12);
    section.characteristics = cursor_u32(&header);
    return section;
}

// How much of a section is both in the file and in memory.
static uint32_t stored_size(const struct pe_section *section)
{
    return section->range.size ? (uint32_t)min_u64(section->range.size, section->file_size)
                               : section->file_size;
}

static bool find_section(const struct pe_image *image, uint32_t rva, struct pe_section *section)
{
    for (uint32_t i = 0; i < image->section_count; i++) {
        *section = pe_section_at(image, i);
        if (pe_range_holds((struct pe_range){section->range.rva, stored_size(section)}, rva))
            return true;
    }
    return false;
}

struct span pe_bytes_from(const struct pe_image *image, uint32_t rva)
{
    struct pe_section section;
    struct span part = {0};
    if (rva && find_section(image, rva, &section)) {
        uint32_t within = rva - section.range.rva;
        uint64_t start = image->layout == PE_MAPPED ? rva : (uint64_t)section.file_offset + within;
        span_slice(image->bytes, start, stored_size(&section) - within, &part);
    }
    return part;
}

struct span pe_bytes(const struct pe_image *image, struct pe_range range)
{
    struct span part;
    span_slice(pe_bytes_from(image, range.rva), 0, range.size, &part);
    return part;
}

bool pe_export_at(const struct pe_image *image, uint32_t index, struct pe_export *export)
{
    struct cursor directory = cursor_at(pe_bytes(image, image->directories[PE_EXPORTS]), 24);
    uint32_t name_count = cursor_u32(&directory);
    struct span addresses = pe_bytes_from(image, cursor_u32(&directory));
    struct cursor names =
        cursor_at(pe_bytes_from(image, cursor_u32(&directory)), index * UINT64_C(4));
    struct cursor ordinals =
        cursor_at(pe_bytes_from(image, cursor_u32(&directory)), index * UINT64_C(2));
    struct span text = pe_bytes_from(image, cursor_u32(&names));
    struct cursor name = cursor_of(span_of(text.data, min_u64(text.size, LONGEST_EXPORTED_NAME)));
    struct cursor address = cursor_at(addresses, (uint64_t)cursor_u16(&ordinals) * 4);
    *export = (struct pe_export){cursor_string(&name), cursor_u32(&address)};
    return index < name_count && !names.failed && !ordinals.failed;
}

uint32_t pe_find_export(const struct pe_image *image, const char *name)
{
    struct pe_export export;
    for (uint32_t i = 0; pe_export_at(image, i, &export); i++)
        if (strcmp(export.name, name) == 0)
            return export.rva;
    return 0;
}

bool pe_read_cli_header(const struct pe_image *image, struct pe_cli_header *header,
                        struct error *error)
{
    *header = (struct pe_cli_header){0};
    if (!image->directories[PE_CLI].rva)
        return error_set(error, "not a .NET assembly: it is a native Windows binary");
    struct cursor fields = cursor_at(pe_bytes_from(image, image->directories[PE_CLI].rva), 8);
    header->metadata = pe_bytes(image, pe_read_range(&fields));
    header->flags = cursor_u32(&fields);
    header->entry_point = cursor_u32(&fields);
    cursor_seek(&fields, 64);
    header->native_header = pe_read_range(&fields);
    if (fields.failed || !header->metadata.size)
        return error_set(error, "the file is damaged: its CLI header is not valid");
    return true;
}
