// The header of a ReadyToRun image, and its table of functions.
#include "formats/readytorun.h"

#include "base/bisect.h"
#include <stdlib.h>

enum {
    R2R_SIGNATURE = 0x00525452,
    NGEN_SIGNATURE = 0x0045474e,
    SECTION_ENTRY_SIZE = 12,
    COMPONENT_ENTRY_SIZE = 16,
    MAX_SECTIONS = 256
};

// The PE header's machine is the processor's number, exclusive-or the system's.
static void read_target(struct r2r_image *image)
{
    static const struct target {
        uint16_t number;
        const char *name;
    } systems[] = {{0, "windows"},      {0x7b79, "linux"},  {0x4644, "osx"},
                   {0xadc4, "freebsd"}, {0x1993, "netbsd"}, {0x1992, "sunos"}},
      processors[] = {{PE_MACHINE_X64, "x64"},
                      {PE_MACHINE_ARM64, "arm64"},
                      {PE_MACHINE_X86, "x86"},
                      {PE_MACHINE_ARM, "arm"},
                      {PE_MACHINE_LOONGARCH64, "loongarch64"},
                      {PE_MACHINE_RISCV64, "riscv64"}};
    for (size_t s = 0; s < COUNT_OF(systems); s++) {
        for (size_t p = 0; p < COUNT_OF(processors); p++) {
            if ((systems[s].number ^ processors[p].number) == image->pe->machine) {
                image->os = systems[s].name;
                image->processor = processors[p].name;
                image->machine = processors[p].number;
            }
        }
    }
}

static struct span read_section_table(struct cursor *header)
{
    uint32_t count = cursor_u32(header);
    if (count > MAX_SECTIONS)
        cursor_fail(header);
    return cursor_bytes(header, (uint64_t)count * SECTION_ENTRY_SIZE);
}

static struct pe_range find_section(struct span table, enum r2r_section section)
{
    for (struct cursor entry = cursor_of(table); cursor_remaining(&entry);) {
        uint32_t type = cursor_u32(&entry);
        struct pe_range range = pe_read_range(&entry);
        if (type == section)
            return range;
    }
    return (struct pe_range){0};
}

struct span r2r_section(const struct r2r_image *image, enum r2r_section section)
{
    return pe_bytes(image->pe, find_section(image->section_table, section));
}

struct span r2r_component_section(const struct r2r_image *image, uint32_t component,
                                  enum r2r_section section)
{
    if (!image->is_composite)
        return r2r_section(image, section);
    struct cursor entry = cursor_at(r2r_section(image, R2R_COMPONENTS),
                                    (uint64_t)component * COMPONENT_ENTRY_SIZE + 8);
    struct cursor header = cursor_at(pe_bytes_from(image->pe, cursor_u32(&entry)), 4);
    return pe_bytes(image->pe, find_section(read_section_table(&header), section));
}

// The start, on x64 the end, and the unwind data.
static size_t function_entry_size(const struct r2r_image *image)
{
    return image->machine == PE_MACHINE_X64 ? 12 : 8;
}

static bool read_sections(struct r2r_image *image, struct cursor *header)
{
    image->flags = cursor_u32(header);
    image->section_table = read_section_table(header);
    static const enum r2r_section needed[] = {R2R_FUNCTIONS,  R2R_METHOD_ENTRY_POINTS,
                                              R2R_DEBUG_INFO, R2R_INSTANCE_ENTRY_POINTS,
                                              R2R_MANIFEST,   R2R_COMPONENTS};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (r2r_section(image, needed[i]).size !=
            find_section(image->section_table, needed[i]).size)
            return false;

    image->functions = r2r_section(image, R2R_FUNCTIONS);
    image->function_count = (uint32_t)(image->functions.size / function_entry_size(image));
    image->debug_info = r2r_section(image, R2R_DEBUG_INFO);
    image->hot_cold_map = r2r_section(image, R2R_HOT_COLD_MAP);
    image->thunks = find_section(image->section_table, R2R_THUNKS);
    image->component_count =
        (uint32_t)(r2r_section(image, R2R_COMPONENTS).size / COMPONENT_ENTRY_SIZE);
    image->is_composite = image->component_count > 0;
    struct cursor owner = cursor_of(r2r_section(image, R2R_OWNER_COMPOSITE));
    image->owner_composite = cursor_string(&owner);
    return !header->failed;
}

bool r2r_init(struct r2r_image *image, const struct pe_image *pe, struct error *error)
{
    *image = (struct r2r_image){.status = R2R_IL_ONLY,
                                .os = "unknown",
                                .processor = "unknown",
                                .owner_composite = "",
                                .pe = pe};
    struct pe_cli_header cli;
    uint32_t rva = pe_read_cli_header(pe, &cli, NULL) ? cli.native_header.rva : 0;
    if (!rva)
        rva = pe_find_export(pe, "RTR_HEADER");
    if (!rva)
        return error_set(error, "an IL-only assembly: it has no precompiled code");

    struct cursor header = cursor_of(pe_bytes_from(pe, rva));
    uint32_t signature = cursor_u32(&header);
    if (signature == NGEN_SIGNATURE) {
        image->status = R2R_NGEN;
        return error_set(error, "a .NET Framework NGEN image: only ReadyToRun images can be read");
    }
    image->status = R2R_DAMAGED;
    if (signature != R2R_SIGNATURE)
        return error_set(error, "the file is damaged: its ReadyToRun header has no signature");

    image->major_version = cursor_u16(&header);
    image->minor_version = cursor_u16(&header);
    read_target(image);
    if (image->major_version < R2R_OLDEST_VERSION || image->major_version > R2R_NEWEST_VERSION) {
        image->status = R2R_OTHER_VERSION;
        return error_set(error,
                         "ReadyToRun version %u.%u is %s than this clrlens reads: "
                         "versions %d to %d, of .NET 8 to 11",
                         image->major_version, image->minor_version,
                         image->major_version > R2R_NEWEST_VERSION ? "newer" : "older",
                         R2R_OLDEST_VERSION, R2R_NEWEST_VERSION);
    }
    if (!image->machine)
        return error_set(error, "the file is damaged, or is for an unknown processor (0x%04x)",
                         pe->machine);
    if (!read_sections(image, &header))
        return error_set(error, "the file is damaged: its ReadyToRun sections are not valid");
    image->status = R2R_READABLE;
    return true;
}

void r2r_deinit(struct r2r_image *image)
{
    free(image->owners);
    image->owners = NULL;
    word_table_deinit(&image->variants);
}

static uint32_t read_function_start(const struct r2r_image *image, uint32_t function,
                                    struct cursor *entry)
{
    *entry = cursor_at(image->functions, (uint64_t)function * function_entry_size(image));
    uint32_t thumb_bit = image->machine == PE_MACHINE_ARM;
    return cursor_u32(entry) & ~thumb_bit;
}

static uint32_t read_x86_size(const struct r2r_image *image, struct cursor *unwind_data)
{
    const int first_version_with_funclets = 14;
    if (image->major_version >= first_version_with_funclets || strcmp(image->os, "windows") != 0)
        return cursor_u32(unwind_data);
    // The GC information starts with the size, in groups of seven bits with the highest first.
    uint32_t size = 0;
    for (uint8_t byte = 0x80; byte & 0x80;) {
        byte = cursor_u8(unwind_data);
        size = size << 7 | (byte & 0x7f);
    }
    return size;
}

struct pe_range r2r_function_range(const struct r2r_image *image, uint32_t function)
{
    struct cursor entry;
    uint32_t start = read_function_start(image, function, &entry);
    uint32_t second = cursor_u32(&entry);
    if (image->machine == PE_MACHINE_X64)
        return (struct pe_range){start, second > start ? second - start : 0};

    struct cursor unwind_data = cursor_of(pe_bytes_from(image->pe, second));
    if (image->machine == PE_MACHINE_X86)
        return (struct pe_range){start, read_x86_size(image, &unwind_data)};
    uint32_t units = second & 3 ? second >> 2 & 0x7ff : cursor_u32(&unwind_data) & 0x3ffff;
    return (struct pe_range){start, units * (image->machine == PE_MACHINE_ARM ? 2 : 4)};
}

bool r2r_find_function(const struct r2r_image *image, uint32_t rva, uint32_t *function)
{
    struct cursor entry;
    size_t count =
        bisect(i, image->function_count, read_function_start(image, (uint32_t)i, &entry) <= rva);
    *function = count ? (uint32_t)count - 1 : 0;
    return count && pe_range_holds(r2r_function_range(image, *function), rva);
}

uint32_t r2r_unwind_data(const struct r2r_image *image, uint32_t function)
{
    struct cursor entry =
        cursor_at(image->functions, ((uint64_t)function + 1) * function_entry_size(image) - 4);
    return cursor_u32(&entry);
}

bool r2r_continues_frame(const struct r2r_image *image, uint32_t function)
{
    const uint8_t chained_unwind_info = 0x20;
    struct cursor unwind_data =
        cursor_of(pe_bytes_from(image->pe, r2r_unwind_data(image, function)));
    // Only code for x64 is ever split.
    return image->machine == PE_MACHINE_X64 && (cursor_u8(&unwind_data) & chained_unwind_info);
}
