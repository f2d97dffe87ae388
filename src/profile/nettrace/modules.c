#include "profile/nettrace/modules.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "formats/name_writer.h"
#include "os/file.h"
#include "profile/nettrace/event_names.h"
#include "profile/nettrace/event_types.h"
#include "symbols/managed_image.h"

enum {
    GUID_SIZE = 16,
    MODULE_IS_EMITTED = 4,
    TYPE_VISIBILITY_MASK = 7,
    TYPE_NESTED_PRIVATE = 3,
    // An ID is reused after an unload. Past this many reuses, a method gets no module.
    MAX_REUSES = 1000
};

struct trace_module {
    uint64_t time, assembly_id;
    size_t earlier; // 1 + the index of the load that had this ID before
    const char *path;
    struct span pdb_guid;
    uint32_t row; // in the profile, once a method needs it
    bool is_emitted, was_sought;
    struct mapped_file file;
    struct managed_image *image;
};

static const char *keep(struct profile *profile, struct span utf16)
{
    struct buffer text AUTO_BUFFER = {0};
    text_append_utf16(&text, utf16);
    return profile_string(profile, buffer_text(&text));
}

void trace_modules_deinit(struct trace_modules *modules)
{
    array_each (load, modules->loads) {
        if (load->image)
            managed_image_close(load->image);
        mapped_file_deinit(&load->file);
    }
    arrfree(modules->loads);
    hmfree(modules->latest);
    hmfree(modules->assembly_versions);
}

void trace_modules_add_module(struct trace_modules *modules, struct trace_event *event)
{
    struct cursor *in = &event->payload;
    uint64_t id = cursor_u64(in);
    struct trace_module load = {event->time, cursor_u64(in), hmget(modules->latest, id)};
    load.is_emitted = cursor_u64(in) & MODULE_IS_EMITTED;
    load.path = keep(modules->profile, trace_read_string(in));
    trace_read_string(in); // the native image's path
    cursor_u16(in);        // the runtime's instance
    load.pdb_guid = cursor_bytes(in, GUID_SIZE);
    if (load.earlier && modules->loads[load.earlier - 1].path == load.path)
        return;
    arrput(modules->loads, load);
    hmput(modules->latest, id, arrlenu(modules->loads));
}

void trace_modules_add_assembly(struct trace_modules *modules, struct trace_event *event)
{
    struct cursor *in = &event->payload;
    uint64_t id = cursor_u64(in);
    cursor_skip(in, 8 + (event->version ? 8 : 0) + 4); // domain, binding, flags
    const char *version = strstr(keep(modules->profile, trace_read_string(in)), ", Version=");
    if (!version)
        return;
    version += strlen(", Version=");
    AUTO_FREE char *number = xasprintf("%.*s", (int)strcspn(version, ","), version);
    hmput(modules->assembly_versions, id, profile_string(modules->profile, number));
}

// The GUID of its PDB is all that a trace says about which build a module was.
static void open_same_build(struct trace_module *load)
{
    static const uint8_t no_guid[GUID_SIZE];
    if (load->was_sought)
        return;
    load->was_sought = true;
    if (!load->pdb_guid.size || span_equal(load->pdb_guid, span_of(no_guid, GUID_SIZE)) ||
        !mapped_file_init(&load->file, load->path, NULL))
        return;
    load->image = managed_image_open(load->file.bytes, PE_FLAT, (struct image_resolver){0}, NULL);
    struct buffer guid AUTO_BUFFER = {0};
    buffer_hex(&guid, load->pdb_guid);
    if (load->image && !text_starts_with(managed_image_identity(load->image)->pdb_id, guid.data)) {
        managed_image_close(load->image);
        load->image = NULL;
    }
}

static struct trace_module *module_at(struct trace_modules *modules, uint64_t id, uint64_t time)
{
    size_t number = hmget(modules->latest, id);
    struct trace_module *load = number ? &modules->loads[number - 1] : NULL;
    for (int reuses = 0; load && load->time > time && load->earlier; reuses++)
        load = reuses < MAX_REUSES ? &modules->loads[load->earlier - 1] : NULL;
    if (!load || load->row)
        return load;
    if (modules->use_assemblies)
        open_same_build(load);
    struct profile_module module = {path_file_name(load->path),
                                    load->path,
                                    hmget(modules->assembly_versions, load->assembly_id),
                                    load->image ? load->file.bytes.size : 0,
                                    {MODULE_MANAGED}};
    if (load->image)
        module.identity = *managed_image_identity(load->image);
    load->row = profile_add_module(modules->profile, &module);
    return load;
}

// Appends "Shop.Cart+Line+" for that type.
static void append_path(const struct metadata *metadata, uint32_t type, int depth,
                        struct buffer *out)
{
    if (!type || depth == MAX_TYPE_NESTING)
        return;
    append_path(metadata, metadata_enclosing_type(metadata, type), depth + 1, out);
    struct metadata_type_name name = metadata_type_name(metadata, type);
    buffer_printf(out, "%.1024s%s%.1024s+", name.space, *name.space ? "." : "", name.name);
}

static bool lies_in(const struct metadata *metadata, uint32_t method, uint32_t outer)
{
    uint32_t type = metadata_declaring_type(metadata, method);
    for (int depth = 0; type && type != outer && depth < MAX_TYPE_NESTING; depth++)
        type = metadata_enclosing_type(metadata, type);
    return type && type == outer;
}

struct candidates {
    size_t count;
    const struct metadata *metadata; // of the last
    uint32_t outer;
};

void trace_modules_outer_types(struct trace_modules *modules, const char *type, uint32_t allocator,
                               struct buffer *out)
{
    if (!modules->use_assemblies || memchr(type, '.', strcspn(type, "[")))
        return;
    AUTO_ARRAY struct event_type *found = NULL;
    const struct profile_function *function = &modules->profile->functions[allocator];
    struct candidates all = {0}, own = {0};
    bool are_private = true;
    array_each (load, modules->loads) {
        open_same_build(load);
        if (!load->image && !load->is_emitted)
            return; // it may hold the type
        if (!load->image)
            continue;
        const struct metadata *metadata = managed_image_metadata(load->image);
        array_clear(found);
        event_types_find(metadata, type, &found);
        array_each (each, found) {
            all = (struct candidates){all.count + 1, metadata,
                                      metadata_enclosing_type(metadata, each->token)};
            are_private &= (metadata_get(metadata, each->token, COLUMN_TYPE_DEF_FLAGS) &
                            TYPE_VISIBILITY_MASK) == TYPE_NESTED_PRIVATE;
            if (load->row == function->module && lies_in(metadata, function->token, all.outer))
                own = (struct candidates){own.count + 1, metadata, all.outer};
        }
    }
    struct candidates chosen = all.count > 1 && are_private ? own : all;
    if (chosen.count == 1)
        append_path(chosen.metadata, chosen.outer, 0, out);
}

uint32_t trace_modules_thrown_type(struct trace_modules *modules, struct span type, uint32_t leaf)
{
    struct thrown_search search CLEANUP(thrown_search_deinit);
    thrown_search_init(&search, modules->profile, type, leaf, false);
    for (size_t i = 0; modules->use_assemblies && i < arrlenu(modules->loads); i++) {
        struct trace_module *load = &modules->loads[i];
        open_same_build(load);
        thrown_search_add(&search, load->row, load->image, load->is_emitted);
    }
    return thrown_search_frame(&search);
}

// Gives the very name that a recording would, so that the two can be compared.
static bool name_from_metadata(const struct trace_module *load, uint32_t token, const char *type,
                               const char *name, struct buffer *out, struct buffer *qualified)
{
    if (!load || !load->image || token_table(token) != TABLE_METHOD_DEF ||
        strcmp(
            metadata_get_string(managed_image_metadata(load->image), token, COLUMN_METHOD_DEF_NAME),
            name) != 0)
        return false;
    struct event_type_arguments plain CLEANUP(event_type_arguments_deinit),
        full CLEANUP(event_type_arguments_deinit);
    struct type_arguments arguments = event_type_arguments_init(&plain, type, NAME_SHORT);
    struct type_arguments full_arguments = event_type_arguments_init(&full, type, NAME_QUALIFIED);
    managed_image_method_name(load->image, token, arguments, NO_TYPE_ARGUMENTS, out);
    if (name_arguments_differ(arguments, full_arguments, true))
        managed_image_method_name(load->image, token, full_arguments, NO_TYPE_ARGUMENTS, qualified);
    return true;
}

uint32_t trace_modules_function(struct trace_modules *modules,
                                const struct trace_method_name *method, uint64_t time)
{
    struct buffer type AUTO_BUFFER = {0}, name AUTO_BUFFER = {0}, signature AUTO_BUFFER = {0},
                       full AUTO_BUFFER = {0}, qualified AUTO_BUFFER = {0};
    // Every dynamic method claims to be in "dynamicClass".
    text_append_utf16(&type, method->is_dynamic ? (struct span){0} : method->type);
    text_append_utf16(&name, method->name);
    text_append_utf16(&signature, method->signature);
    const struct trace_module *load = module_at(modules, method->module_id, time);
    uint32_t token = method->is_dynamic ? 0 : method->token;
    if (!name_from_metadata(load, token, buffer_text(&type), buffer_text(&name), &full, &qualified))
        for (enum name_form form = NAME_SHORT; form <= NAME_QUALIFIED; form++)
            event_method_name(buffer_text(&type), buffer_text(&name), buffer_text(&signature), form,
                              form == NAME_SHORT ? &full : &qualified);
    return profile_function(modules->profile,
                            &(struct profile_function){buffer_text(&full), load ? load->row : 0,
                                                       token, qualified.data});
}
