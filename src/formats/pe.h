// Portable Executable files: the container of every .NET assembly, on every system.
// Nothing here allocates. An image borrows its bytes, and every result points into them.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum pe_layout {
    PE_FLAT,  // as in the file
    PE_MAPPED // as loaded: each section lies at its relative virtual address (RVA)
};

enum pe_directory {
    PE_EXPORTS = 0,
    PE_EXCEPTIONS = 3,
    PE_DEBUG = 6,
    PE_CLI = 14,
    PE_DIRECTORY_COUNT = 16
};

enum {
    PE_MACHINE_X86 = 0x14c,
    PE_MACHINE_ARM = 0x1c4,
    PE_MACHINE_X64 = 0x8664,
    PE_MACHINE_ARM64 = 0xaa64,
    PE_MACHINE_LOONGARCH64 = 0x6264,
    PE_MACHINE_RISCV64 = 0x5064,
    PE_SECTION_EXECUTABLE = 0x20000000,
    PE_SECTION_HEADER_SIZE = 40,
    PE_CLI_IL_ONLY = 1,
    PE_GUID_SIZE = 16
};

struct pe_range {
    uint32_t rva, size;
};

static inline bool pe_range_holds(struct pe_range range, uint32_t rva)
{
    return rva >= range.rva && rva - range.rva < range.size;
}

static inline struct pe_range pe_read_range(struct cursor *cursor)
{
    uint32_t rva = cursor_u32(cursor);
    return (struct pe_range){rva, cursor_u32(cursor)};
}

struct pe_image {
    struct span bytes;
    enum pe_layout layout;
    uint16_t machine; // ReadyToRun images mix their target system into it
    bool is_64_bit;
    uint32_t timestamp;
    uint64_t image_base;
    uint32_t size_of_image, size_of_headers;
    uint32_t section_count;
    struct span section_headers;
    struct pe_range directories[PE_DIRECTORY_COUNT];
};

// Whether the bytes start as a PE file does.
bool pe_has_signature(struct span bytes);
// Checks the headers, and that a flat image is not cut short.
bool pe_init(struct pe_image *image, struct span bytes, enum pe_layout layout, struct error *error);

struct pe_section {
    char name[9];
    struct pe_range range;
    uint32_t file_offset, file_size;
    uint32_t characteristics;
};

// `index` counts from 0.
struct pe_section pe_section_at(const struct pe_image *image, uint32_t index);

// The bytes from `rva` to the end of its section; empty when it is 0 or in no section.
struct span pe_bytes_from(const struct pe_image *image, uint32_t rva);
// Empty unless the whole range lies in one section.
struct span pe_bytes(const struct pe_image *image, struct pe_range range);

struct pe_export {
    const char *name;
    uint32_t rva;
};

// The exports that have names, counted from 0. False past the last.
bool pe_export_at(const struct pe_image *image, uint32_t index, struct pe_export *export);
// The RVA of an exported name, or 0.
uint32_t pe_find_export(const struct pe_image *image, const char *name);

// ECMA-335 II.25.3.3.
struct pe_cli_header {
    struct span metadata;
    uint32_t flags;
    uint32_t entry_point;
    struct pe_range native_header; // of a ReadyToRun or NGEN image; else zeros
};

// Fails when the image is not a .NET assembly.
bool pe_read_cli_header(const struct pe_image *image, struct pe_cli_header *header,
                        struct error *error);

// A reference to a PDB.
struct pe_codeview {
    const char *path; // NULL when there is no such entry
    uint8_t guid[PE_GUID_SIZE];
    uint32_t age;
    uint32_t stamp;
    bool is_portable;
};

// The debug directory. Whatever is absent or damaged is NULL or empty.
struct pe_debug_info {
    struct pe_codeview il_pdb;
    struct pe_codeview native_pdb;  // X.ni.pdb, in ReadyToRun images for Windows
    const char *checksum_algorithm; // of the IL PDB, such as "SHA256"
    struct span checksum;
    struct span embedded_pdb; // raw deflate: see formats/inflate.h
    uint32_t embedded_pdb_size;
    const char *perf_map_path; // X.ni.r2rmap, in ReadyToRun images for other systems
    struct span perf_map_signature;
    uint32_t perf_map_version;
};

void pe_read_debug_info(const struct pe_image *image, struct pe_debug_info *info);
