#include "recorder/instrument/session.h"

#include "base/text.h"
#include "os/process_files.h"
#include "os/wait.h"
#include "recorder/launch.h"
#include "wire/roles.h"

#define CORE_LIBRARY "System.Private.CoreLib"

void instrument_session_init(struct instrument_session *session, struct instrumenter *instrumenter,
                             const char *const *symbol_paths, size_t symbol_path_count,
                             const char *const *source_roots, size_t source_root_count)
{
    *session = (struct instrument_session){instrumenter, .child.handle = OS_NO_FILE};
    search_path_init(&session->search, symbol_paths, symbol_path_count);
    session->sources = source_finder_new(&session->search, source_roots, source_root_count);
    session->listing = (struct il_listing){.search = &session->search, .sources = session->sources};
    sh_new_arena(session->unwanted);
}

void instrument_session_deinit(struct instrument_session *session)
{
    array_each (module, session->modules)
        guest_module_close(*module);
    arrfree(session->modules);
    arrfree(session->processes);
    shfree(session->unwanted);
    name_patterns_free(session->includes);
    name_patterns_free(session->excludes);
    name_patterns_free(session->listing.patterns);
    buffer_deinit(&session->listing.text);
    source_finder_free(session->sources);
    search_path_deinit(&session->search);
    child_deinit(&session->child);
}

static bool plan_module(struct instrument_session *session, struct guest_module *module)
{
    if (arrlen(session->modules) == MAX_PLANS) {
        session->failed = true;
        return error_set(&session->failure, "more than %d modules were to be instrumented",
                         MAX_PLANS);
    }
    guest_module_keep(module);
    module->plan_id = (uint32_t)arrlenu(session->modules);
    arrput(session->modules, module);
    struct plan_builder plan;
    plan_builder_init(&plan, module, session->instrumenter->mode,
                      session->listing.patterns ? &session->listing : NULL);
    session->instrumenter->plan(session->instrumenter, &plan);
    // A module with nothing to rewrite keeps its precompiled code.
    if ((arrlenu(plan.methods) || module->holds_copies) && !plan_publish(&plan, &session->failure))
        session->failed = true;
    plan_builder_deinit(&plan);
    return true;
}

// Takes `module`. Copies of an assembly, as in the folders of several test projects, share a plan.
static struct guest_module *offer(struct instrument_session *session, struct guest_module *module)
{
    array_each (known, session->modules)
        if (span_equal((*known)->bytes, module->bytes)) {
            guest_module_close(module);
            return *known;
        }
    AUTO_FREE char *key =
        xasprintf("%s %s", managed_image_identity(module->image)->id, module->home);
    if (shgeti(session->unwanted, key) < 0) {
        module->is_wanted = session->instrumenter->wants(session->instrumenter, module);
        if ((module->is_wanted || module->holds_copies) && plan_module(session, module))
            return module;
        shput(session->unwanted, key, true);
    }
    guest_module_close(module);
    return NULL;
}

void instrument_session_offer_file(struct instrument_session *session, const char *path)
{
    struct mapped_file file;
    if (!mapped_file_init(&file, path, NULL))
        return;
    struct guest_module *module = guest_module_open(path, file.bytes);
    if (module) {
        guest_module_classify(module, NULL);
        module->holds_copies = false; // nothing will run them
        offer(session, module);
    }
    mapped_file_deinit(&file);
}

static void learn_process(struct guest_process *process, const struct guest_module *module)
{
    struct pe_cli_header header;
    if (!process->runtime_folder && strcmp(module->name, CORE_LIBRARY) == 0)
        process->runtime_folder = path_folder(module->path);
    if (!process->program && pe_read_cli_header(managed_image_pe(module->image), &header, NULL) &&
        header.entry_point)
        process->program = xstrdup(module->name);
}

// An assembly from a bundle or from bytes has no path. A bundle's PDBs are published beside it.
static void guess_home(struct guest_module *module, const struct guest_process *process)
{
    AUTO_FREE char *program = process_program_path(process->channel.peer_pid);
    if (!program)
        return;
    AUTO_FREE char *folder = path_folder(program);
    free(module->home);
    module->home = xasprintf("%s/%s.dll", folder, module->name);
}

static void answer(struct instrument_session *session, struct guest_process *process,
                   const char *path, struct span bytes)
{
    struct guest_module *module = guest_module_open(path, bytes);
    if (module) {
        if (path_file_name(path) == path)
            guess_home(module, process);
        learn_process(process, module);
        guest_module_classify(module, process->runtime_folder);
        module = offer(session, module);
    }
    bool has_plan = module && module->plan.data;
    struct instrument_message reply = {has_plan ? MESSAGE_PLAN : MESSAGE_SKIP};
    if (channel_send(&process->channel, span_of(&reply, sizeof reply),
                     has_plan ? module->plan_file : OS_NO_FILE) &&
        module)
        module->offers++;
}

static bool ask_for_image(struct guest_process *process, const struct pe_image *loaded,
                          bool is_flat)
{
    struct want_image_message request = {
        MESSAGE_WANT_IMAGE, loaded->size_of_headers, 1, {{0, 0, loaded->size_of_headers}}};
    for (uint32_t i = 0; i < loaded->section_count; i++) {
        struct pe_section section = pe_section_at(loaded, i);
        uint64_t end = (uint64_t)section.file_offset + section.file_size;
        if (request.part_count == MAX_IMAGE_PARTS || end > INT32_MAX)
            return false;
        request.parts[request.part_count++] = (struct image_part){
            is_flat ? section.file_offset : section.range.rva, section.file_offset,
            (uint32_t)min_u64(section.file_size, section.range.size)};
        request.size = (uint32_t)max_u64(request.size, end);
    }
    return channel_send(&process->channel, span_of(&request, sizeof request), OS_NO_FILE);
}

// The file is used only if it starts as the loaded image does. It may have been replaced since, and
// an assembly loaded from bytes or from a bundle has none.
static void on_module(struct instrument_session *session, struct guest_process *process,
                      const struct channel_message *message)
{
    struct cursor cursor = cursor_at(message->bytes, offsetof(struct module_message, is_flat));
    bool is_flat = cursor_u32(&cursor);
    struct span header = cursor_bytes(&cursor, MODULE_HEADER_SIZE);
    AUTO_BUFFER struct buffer path = {0};
    text_append_utf16(&path, cursor_rest(&cursor));

    struct pe_image loaded;
    struct mapped_file file = {0};
    struct span start;
    bool is_image = pe_init(&loaded, header, PE_MAPPED, NULL);
    header.size = min_u64(header.size, loaded.size_of_headers);
    if (is_image && message->attachment != OS_NO_FILE &&
        mapped_file_init_open(&file, message->attachment, NULL) &&
        span_slice(file.bytes, 0, header.size, &start) && span_equal(start, header)) {
        answer(session, process, buffer_text(&path), file.bytes);
    } else if (is_image && ask_for_image(process, &loaded, is_flat)) {
        free(process->awaited_path);
        process->awaited_path = xstrdup(buffer_text(&path));
    } else {
        answer(session, process, "", (struct span){0});
    }
    mapped_file_deinit(&file);
}

void instrument_session_handle(struct instrument_session *session, struct guest_process *process,
                               const struct channel_message *message)
{
    struct instrument_message head;
    struct cursor cursor = cursor_of(message->bytes);
    cursor_copy(&cursor, sizeof head, &head);
    struct guest_module *module =
        head.plan < arrlenu(session->modules) ? session->modules[head.plan] : NULL;
    if (head.type == MESSAGE_MODULE) {
        on_module(session, process, message);
    } else if (head.type == MESSAGE_IMAGE && process->awaited_path) {
        struct mapped_file image = {0};
        mapped_file_init_open(&image, message->attachment, NULL);
        answer(session, process, process->awaited_path, image.bytes);
        mapped_file_deinit(&image);
    } else if (head.type == MESSAGE_APPLIED && module) {
        module->loads++;
    } else if (head.type == MESSAGE_REFUSED && module) {
        guest_module_refuse(module, head.token, "the runtime turned down its new body");
    } else if (head.type == MESSAGE_GAVE_UP) {
        session->failed = true;
        error_format(&session->failure,
                     "process %u ran on unmeasured after waiting %d s for clrlens, which was "
                     "stopped or too slow",
                     process->channel.peer_pid, PATIENCE_SECONDS);
    } else if (head.type == MESSAGE_ARENA && !process->arena.data) {
        if (!shared_memory_init(&process->arena, message->attachment) ||
            process->arena.size != ARENA_SIZE ||
            !shared_memory_commit(process->arena.data, sizeof(struct arena_header))) {
            session->failed = true;
            error_format(&session->failure, "cannot map the counters of process %u",
                         process->channel.peer_pid);
            shared_memory_deinit(&process->arena);
        }
    }
}

// False once the process has gone.
static bool serve(struct instrument_session *session, struct guest_process *process)
{
    struct module_message storage;
    struct channel_message message;
    enum channel_result result;
    while ((result = channel_receive(&process->channel, 0, &storage, sizeof storage, &message)) ==
           CHANNEL_MESSAGE) {
        instrument_session_handle(session, process, &message);
        os_file_close(message.attachment);
    }
    return result != CHANNEL_CLOSED;
}

void guest_process_deinit(struct guest_process *process)
{
    channel_deinit(&process->channel);
    shared_memory_deinit(&process->arena);
    free(process->program);
    free(process->runtime_folder);
    free(process->awaited_path);
}

static void end_process(struct instrument_session *session, size_t index)
{
    struct guest_process *process = &session->processes[index];
    session->process_count += !process->channel.awaited_secret;
    channel_deinit(&process->channel); // first, so that a process that lives on stops waiting
    if (process->arena.data)
        session->instrumenter->collect(session->instrumenter, process);
    guest_process_deinit(process);
    arrdelswap(session->processes, index);
}

static void serve_until_exit(struct instrument_session *session, struct channel_listener *listener)
{
    AUTO_ARRAY struct wait_item *items = NULL;
    while (child_poll(&session->child)) {
        array_clear(items);
        array_each (process, session->processes)
            arrput(items, (struct wait_item){process->channel.handle});
        arrput(items, (struct wait_item){session->child.handle});
        arrput(items, (struct wait_item){listener->handle});
        wait_for_any(items, arrlenu(items), WAIT_FOREVER);
        for (size_t i = arrlenu(session->processes); i-- > 0;)
            if (items[i].ready && !serve(session, &session->processes[i]))
                end_process(session, i);
        for (struct channel channel; arrlast(items).ready && channel_accept(listener, &channel);)
            arrput(session->processes, (struct guest_process){channel});
    }
    // Those still running, such as build servers, see the channel close and go on without us.
    for (size_t i = arrlenu(session->processes); i-- > 0;) {
        serve(session, &session->processes[i]);
        end_process(session, i);
    }
}

bool instrument_session_run(struct instrument_session *session, char *const *command,
                            struct error *error)
{
    struct channel_listener listener CLEANUP(channel_listener_deinit);
    struct launch launch CLEANUP(launch_deinit) = {0};
    if (!channel_listener_init(&listener, error) ||
        !launch_add_profiler(&launch, INSTRUMENTER_CLASS_ID, error))
        return false;
    AUTO_FREE char *setting = xasprintf("%c%s", session->instrumenter->mode, listener.address);
    launch_set(&launch, INSTRUMENTER_VARIABLE, setting);
    if (!launch_start(&launch, command, &session->child, error))
        return false;
    serve_until_exit(session, &listener);
    session->instrumenter->finish(session->instrumenter);
    return true;
}
