#include "recorder/instrument/app_settings.h"

#include "base/table.h"
#include "base/text.h"
#include "formats/json.h"
#include "os/file.h"
#include "os/folder_listing.h"
#include "os/runtime_setting.h"

struct settings_search {
    const char *folder, *suffix;
    void (*read)(void *context, const struct json_value *root);
    void *context;
};

static void read_settings(void *context, const char *name)
{
    const struct settings_search *search = context;
    if (!text_ends_with(name, search->suffix))
        return;
    AUTO_FREE char *path = xasprintf("%s/%s", search->folder, name);
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    if (!mapped_file_init(&file, path, NULL))
        return;
    AUTO_JSON struct json_value *root = json_parse(file.bytes, NULL);
    search->read(search->context, root);
}

static void read_tiering(void *is_off, const struct json_value *root)
{
    const struct json_value *properties =
        json_member(json_member(root, "runtimeOptions"), "configProperties");
    bool is_on;
    if (json_as_bool(json_member(properties, "System.Runtime.TieredCompilation"), &is_on) && !is_on)
        *(bool *)is_off = true;
}

bool tiering_is_off(const char *module_path)
{
    if (runtime_setting("TieredCompilation"))
        return runtime_setting_is_off("TieredCompilation");
    AUTO_FREE char *folder = path_folder(module_path);
    bool is_off = false;
    folder_each_name(
        folder, read_settings,
        &(struct settings_search){folder, ".runtimeconfig.json", read_tiering, &is_off});
    return is_off;
}

struct origin_reader {
    struct assembly_origins *origins;
    const struct json_value *libraries;
    enum assembly_origin origin; // of the library in hand
};

static void read_assembly(void *context, const char *path, const struct json_value *versions)
{
    (void)versions;
    struct origin_reader *reader = context;
    // A package's own .deps.json, which may have been copied along, calls it a project.
    if (shget(reader->origins, path_file_name(path)) != ORIGIN_PACKAGE)
        shput(reader->origins, path_file_name(path), reader->origin);
}

static void read_library(void *context, const char *name, const struct json_value *assets)
{
    struct origin_reader *reader = context;
    const char *type = json_member_text(json_member(reader->libraries, name), "type");
    reader->origin = type && strcmp(type, "project") == 0 ? ORIGIN_PROJECT : ORIGIN_PACKAGE;
    json_each_member(json_member(assets, "runtime"), read_assembly, reader);
}

static void read_target(void *reader, const char *name, const struct json_value *libraries)
{
    (void)name;
    json_each_member(libraries, read_library, reader);
}

static void read_origins(void *reader, const struct json_value *root)
{
    ((struct origin_reader *)reader)->libraries = json_member(root, "libraries");
    json_each_member(json_member(root, "targets"), read_target, reader);
}

struct assembly_origins *assembly_origins_read(const char *folder)
{
    struct origin_reader reader = {0};
    sh_new_arena(reader.origins);
    folder_each_name(folder, read_settings,
                     &(struct settings_search){folder, ".deps.json", read_origins, &reader});
    return reader.origins;
}
