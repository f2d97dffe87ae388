// Follows the modules that a runtime loads, and judges their native images.
#include "base/text.h"
#include "formats/readytorun.h"
#include "os/process_files.h"
#include "recorder/runtime_state.h"
#include "wire/parts.h"

struct images_in_use {
    struct binary *key;
};

void forget_modules(struct runtime_state *runtime)
{
    hmfree(runtime->images_in_use);
}

static enum image_reason judge(const struct session *session, struct runtime_state *runtime,
                               const struct wire_module *module, struct binary *binary)
{
    if (module->origin == ORIGIN_NONE)
        return REASON_EMITTED;
    if (runtime->module_count == 0 && binary) {
        runtime->image_version = managed_image_native_header(binary->managed)->major_version;
        runtime->core_is_refused = !module->has_native_image && !module->is_excluded;
    }
    struct image_circumstances circumstances = {.accepted = module->has_native_image,
                                                .turned_off = runtime->hello.native_images_off,
                                                .turned_off_by_us = session->native_images_off,
                                                .excluded = module->is_excluded,
                                                .collectible = module->is_collectible,
                                                .from_bytes = module->origin == ORIGIN_BYTES,
                                                .in_use_elsewhere =
                                                    hmgeti(runtime->images_in_use, binary) >= 0,
                                                .core_is_refused = runtime->core_is_refused,
                                                .core_version = runtime->image_version};
    return image_reason_for(binary ? binary->managed : NULL, &circumstances);
}

// A bundled assembly has no path, so it is given one beside the program, where its PDB is.
static void place_beside_program(uint32_t pid, const char *file_name, struct buffer *path)
{
    AUTO_FREE char *program = process_program_path(pid);
    if (program)
        buffer_append(path, program, (size_t)(path_file_name(program) - program));
    buffer_string(path, file_name);
}

// A deployment may have replaced the file long before the attach.
static struct binary *open_replaced(struct session *session, uint32_t pid,
                                    const struct wire_module *module, const char *path,
                                    const char *name)
{
    AUTO_FREE char *former = xasprintf("%s" DELETED_SUFFIX, path);
    struct buffer version AUTO_BUFFER = {0};
    os_file file = process_file_open(pid, former, &version);
    struct binary *binary = binaries_open_module(&session->binaries, module, path, name, file);
    os_file_close(file);
    return binary;
}

void handle_module(struct session *session, struct process *process, struct agent_record *record)
{
    struct runtime_state *runtime = process->agent->runtime;
    session_close_unused(session);
    struct wire_module module;
    struct buffer path AUTO_BUFFER = {0}, name AUTO_BUFFER = {0};
    cursor_copy(&record->body, sizeof module, &module);
    text_append_utf16(&path, wire_part(&record->body));
    text_append_utf16(&name, wire_part(&record->body));
    AUTO_FREE char *file_name = xasprintf("%s.dll", buffer_text(&name));
    if (module.origin != ORIGIN_FILE)
        buffer_truncate(&path, 0);
    if (module.origin == ORIGIN_BUNDLE)
        place_beside_program(process->pid, file_name, &path);

    struct binary *binary =
        module.origin == ORIGIN_NONE
            ? NULL
            : binaries_open_module(&session->binaries, &module, buffer_text(&path),
                                   buffer_text(&name), record->attachment);
    if (!binary && module.origin == ORIGIN_FILE && runtime->hello.is_attached)
        binary =
            open_replaced(session, process->pid, &module, buffer_text(&path), buffer_text(&name));
    enum image_reason reason = judge(session, runtime, &module, binary);
    code_map_load_module(process->map, module.id,
                         binaries_row(&session->binaries, binary,
                                      reason == REASON_EMITTED ? buffer_text(&name) : file_name,
                                      reason),
                         module.is_collectible);
    if (binary && module.has_native_image) {
        hmputs(runtime->images_in_use, (struct images_in_use){binary});
        code_map_add(process->map, &(struct region){module.base, module.base + module.size_of_image,
                                                    REGION_PRECOMPILED, binary, module.base});
    }
    // The runtime takes a while yet to start. Left until the first sample, indexing the core
    // library would hold up the end of a short program.
    struct precompiled_code ignored;
    if (runtime->module_count == 0 && binary && module.has_native_image)
        managed_image_function_code(binary->managed, 0, &ignored);
    // The program's own assembly follows the core library, and names it better than "dotnet" does.
    if (++runtime->module_count == 2) {
        process_rename(session->profile, process, buffer_text(&name));
        if (process->pid == session->first_pid)
            session->profile->info.program = process->name;
    }
}
