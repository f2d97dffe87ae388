// What the profile says of a binary: its rows among the modules, and the names of its native code.
#include "recorder/code/binaries.h"

#include "base/text.h"
#include "symbols/dwarf.h"
#include <inttypes.h>

struct module_row *binaries_row(struct binaries *binaries, struct binary *binary, const char *name,
                                enum image_reason reason)
{
    for (size_t i = 0; binary && i < arrlenu(binary->rows); i++)
        if (binary->rows[i]->reason == reason)
            return binary->rows[i];
    const struct managed_image *image = binary ? binary->managed : NULL;
    struct profile_module module = {.name = name,
                                    .identity.kind = MODULE_MANAGED,
                                    .image = image_verdict(binaries->profile, image, reason)};
    struct module_row *row = xcalloc(1, sizeof *row);
    arrput(binaries->rows, row);
    if (binary) {
        module.name = *binary->path ? path_file_name(binary->path) : name;
        module.path = binary->path;
        module.version = managed_image_version(image);
        module.size = binary->bytes.size;
        module.identity = *managed_image_identity(image);
        arrput(binary->rows, row);
    }
    *row = (struct module_row){binary, reason, profile_add_module(binaries->profile, &module)};
    return row;
}

struct module_row *binary_precompiled_row(struct binary *binary)
{
    // A generic method may be precompiled into another assembly than its own.
    array_each (row, binary->rows)
        if ((*row)->reason == REASON_USED)
            return *row;
    return binary->rows ? binary->rows[0] : binaries_row(binary->owner, binary, "", REASON_USED);
}

// The runtime calls an image loaded even when it will run none of its code.
void module_row_count(struct binaries *binaries, struct module_row *row, bool was_used)
{
    uint32_t count = was_used ? ++row->methods_used : ++row->methods_rejected;
    if (count == 1 && row->reason == REASON_USED && row->binary)
        binaries->profile->modules[row->module].image =
            image_verdict(binaries->profile, row->binary->managed,
                          row->methods_used ? REASON_USED : REASON_METHODS_REJECTED);
}

static void identify_native_pdb(struct span bytes, struct buffer *id,
                                struct module_identity *identity)
{
    struct pe_image pe;
    struct pe_debug_info debug = {0};
    if (pe_init(&pe, bytes, PE_FLAT, NULL))
        pe_read_debug_info(&pe, &debug);
    const struct pe_codeview *pdb = &debug.il_pdb; // the one entry that a native file has
    if (!pdb->path)
        return;
    buffer_hex(id, span_of(pdb->guid, sizeof pdb->guid));
    buffer_hex(id, span_of(&pdb->age, sizeof pdb->age));
    identity->pdb_path = pdb->path;
    identity->pdb_id = buffer_text(id);
}

uint32_t binary_native_module(struct binary *binary)
{
    if (binary->native_module)
        return binary->native_module;
    struct debug_facts facts CLEANUP(debug_facts_deinit) = {0};
    debug_facts_read(binary->bytes, &facts, NULL);
    struct profile_module module = {.name = path_file_name(binary->path),
                                    .path = binary->path,
                                    .size = binary->bytes.size,
                                    .identity = {MODULE_NATIVE, buffer_text(&facts.build_id)}};
    struct buffer pdb_id AUTO_BUFFER = {0};
    identify_native_pdb(binary->bytes, &pdb_id, &module.identity);
    binary->native_module = profile_add_module(binary->owner->profile, &module);
    return binary->native_module;
}

static void open_debug_file(struct binary *binary)
{
    binary->debug_file_sought = true;
    uint32_t module = binary_native_module(binary);
    const struct module_identity *identity = &binary->owner->profile->modules[module].identity;
    if (!symbol_file_find(&binary->debug_file, &binary->owner->search, identity, binary->path,
                          binary->bytes))
        return;
    if (has_native_pdb(identity))
        binary->pdb_names = native_pdb_open(binary->path, binary->debug_file.path, NULL);
    else
        binary->debug_names = native_image_open(binary->debug_file.bytes);
}

void binary_native_name(struct binary *binary, uint64_t address, struct buffer *name)
{
    if (native_image_name(binary->native, address, name))
        return;
    if (!binary->debug_file_sought)
        open_debug_file(binary);
    if ((binary->debug_names && native_image_name(binary->debug_names, address, name)) ||
        (binary->pdb_names && native_pdb_name(binary->pdb_names, address, name)))
        return;
    buffer_printf(name, "%s+0x%" PRIx64, path_file_name(binary->path),
                  native_image_function(binary->native, address).start);
}
