// The debug directory, as docs/design/specs/PE-COFF.md of dotnet/runtime describes it.
#include "base/cursor.h"
#include "base/text.h"
#include "formats/pe.h"

enum {
    ENTRY_SIZE = 28,
    ENTRY_CODEVIEW = 2,
    ENTRY_EMBEDDED_PDB = 17,
    ENTRY_PDB_CHECKSUM = 19,
    ENTRY_PERF_MAP = 21,
    PORTABLE_MINOR_VERSION = 0x504d,
    MAX_ENTRIES = 64
};

static void read_codeview(struct cursor *data, uint32_t stamp, uint16_t minor_version,
                          struct pe_debug_info *info)
{
    if (!cursor_accept(data, span_of_string("RSDS")))
        return;
    struct pe_codeview entry = {.stamp = stamp,
                                .is_portable = minor_version == PORTABLE_MINOR_VERSION};
    cursor_copy(data, sizeof entry.guid, entry.guid);
    entry.age = cursor_u32(data);
    entry.path = cursor_string(data);
    bool is_native = !entry.is_portable && text_ends_with(entry.path, ".ni.pdb");
    struct pe_codeview *slot = is_native ? &info->native_pdb : &info->il_pdb;
    if (!data->failed && !slot->path)
        *slot = entry;
}

static void read_checksum(struct cursor *data, struct pe_debug_info *info)
{
    const char *algorithm = cursor_string(data);
    if (!data->failed && !info->checksum_algorithm) {
        info->checksum_algorithm = algorithm;
        info->checksum = cursor_rest(data);
    }
}

static void read_embedded_pdb(struct cursor *data, struct pe_debug_info *info)
{
    if (cursor_accept(data, span_of_string("MPDB"))) {
        info->embedded_pdb_size = cursor_u32(data);
        info->embedded_pdb = cursor_rest(data);
    }
}

static void read_perf_map(struct cursor *data, struct pe_debug_info *info)
{
    if (!cursor_accept(data, span_of_string("R2RM")))
        return;
    struct span signature = cursor_bytes(data, PE_GUID_SIZE);
    uint32_t version = cursor_u32(data);
    const char *path = cursor_string(data);
    if (!data->failed) {
        info->perf_map_signature = signature;
        info->perf_map_version = version;
        info->perf_map_path = path;
    }
}

void pe_read_debug_info(const struct pe_image *image, struct pe_debug_info *info)
{
    *info = (struct pe_debug_info){0};
    struct cursor directory = cursor_of(pe_bytes(image, image->directories[PE_DEBUG]));
    for (int i = 0; i < MAX_ENTRIES && cursor_remaining(&directory) >= ENTRY_SIZE; i++) {
        cursor_skip(&directory, 4);
        uint32_t stamp = cursor_u32(&directory);
        cursor_skip(&directory, 2);
        uint16_t minor_version = cursor_u16(&directory);
        uint32_t type = cursor_u32(&directory);
        uint32_t size = cursor_u32(&directory);
        uint32_t rva = cursor_u32(&directory);
        uint32_t file_offset = cursor_u32(&directory);

        struct span bytes = pe_bytes(image, (struct pe_range){rva, size});
        if (!rva && image->layout == PE_FLAT)
            span_slice(image->bytes, file_offset, size, &bytes);
        struct cursor data = cursor_of(bytes);
        if (type == ENTRY_CODEVIEW)
            read_codeview(&data, stamp, minor_version, info);
        else if (type == ENTRY_PDB_CHECKSUM)
            read_checksum(&data, info);
        else if (type == ENTRY_EMBEDDED_PDB)
            read_embedded_pdb(&data, info);
        else if (type == ENTRY_PERF_MAP)
            read_perf_map(&data, info);
    }
}
