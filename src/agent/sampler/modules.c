// Tells the recorder about a module, and hands over its bytes as an open file. A path would not
// do: the file may be deleted or rebuilt at once, or lie in another container.
#include "agent/sampler/sampler.h"

#include "base/ascii.h"
#include "formats/pe.h"
#include "os/guest.h"

enum {
    PATH_CAPACITY = 4096,
    NAME_CAPACITY = 512
};

struct module_facts {
    uint16_t path[PATH_CAPACITY], name[NAME_CAPACITY];
};

static bool is_excluded(const uint16_t *name)
{
    const char *list = runtime_setting("ReadyToRunExcludeList");
    while (list && *list) {
        size_t length = strcspn(list, "; "), same = 0;
        while (same < length && fold_case(name[same]) == fold_case((uint8_t)list[same]))
            same++;
        if (length && same == length && !name[length])
            return true;
        list += length + (list[length] != 0);
    }
    return false;
}

static size_t flat_size(const struct pe_image *image)
{
    uint64_t size = image->size_of_headers;
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section_at(image, i);
        size = max_u64(size, (uint64_t)section.file_offset + section.file_size);
    }
    return size;
}

// The runtime lays a ReadyToRun image out by section even when it was loaded from bytes.
static os_file flat_copy(const struct pe_image *image)
{
    AUTO_FREE uint8_t *copy = calloc(1, flat_size(image));
    if (!copy)
        return OS_NO_FILE;
    memcpy(copy, image->bytes.data, image->size_of_headers);
    for (uint32_t i = 0; i < image->section_count; i++) {
        struct pe_section section = pe_section_at(image, i);
        memcpy(copy + section.file_offset, image->bytes.data + section.range.rva,
               min_u64(section.file_size, section.range.size));
    }
    return memory_file_of(span_of(copy, flat_size(image)));
}

static os_file open_bytes(const struct module_facts *facts, const struct pe_image *image,
                          uint32_t flags, struct wire_module *module)
{
    os_file file = facts->path[0] ? guest_open_file(facts->path) : OS_NO_FILE;
    module->origin = ORIGIN_FILE;
    // Before an attach it may have been deleted, and the recorder then looks for it.
    if ((file != OS_NO_FILE || (sampler.is_attached && facts->path[0] == '/')) &&
        (flags & MODULE_ON_DISK))
        return file;
    os_file_close(file);
    if (!(flags & MODULE_ON_DISK)) {
        module->origin = ORIGIN_BYTES;
        return module->is_flat ? memory_file_of(span_of(image->bytes.data, flat_size(image)))
                               : flat_copy(image);
    }
    module->origin = ORIGIN_BUNDLE;
    return guest_open_program();
}

void report_module(clr_id id)
{
    // Too large for the stack of whichever thread happens to load a module.
    AUTO_FREE struct module_facts *facts = calloc(1, sizeof *facts);
    const uint8_t *base;
    clr_id assembly, domain, manifest;
    uint32_t length, flags;
    if (!facts || COM_CALL(sampler.info, GetModuleInfo2, id, &base, PATH_CAPACITY, &length,
                           facts->path, &assembly, &flags) < CLR_OK) {
        outbox_count_dropped_event();
        return;
    }
    COM_CALL(sampler.info, GetAssemblyInfo, assembly, NAME_CAPACITY, &length, facts->name, &domain,
             &manifest);
    struct wire_module module = {.id = id,
                                 .base = (uintptr_t)base,
                                 .is_flat = (flags & MODULE_IS_FLAT) != 0,
                                 .is_collectible = (flags & MODULE_IS_COLLECTIBLE) != 0,
                                 .has_native_image = (flags & MODULE_HAS_NATIVE_IMAGE) != 0,
                                 .is_excluded = is_excluded(facts->name)};
    os_file bytes = OS_NO_FILE;
    struct pe_image image;
    if (flags & MODULE_IS_DYNAMIC) {
        describe_note_emitted_module();
    } else if (base && pe_init(&image, span_of(base, MODULE_HEADERS_SIZE), PE_MAPPED, NULL)) {
        module.timestamp = image.timestamp;
        module.size_of_image = image.size_of_image;
        bytes = open_bytes(facts, &image, flags, &module);
        if (id == sampler.core_library && module.has_native_image)
            multicore_jit_find_landmarks();
        // Its code is in a composite image, of which the runtime says nothing.
        if (module.has_native_image && !image.directories[PE_EXCEPTIONS].size)
            mappings_note_composite(module.origin == ORIGIN_BUNDLE);
    }

    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_MODULE);
    packet_add_value(&packet, module);
    packet_add_utf16(&packet, facts->path, PATH_CAPACITY);
    packet_add_utf16(&packet, facts->name, NAME_CAPACITY);
    packet_send(&packet, bytes);
    os_file_close(bytes);
}
