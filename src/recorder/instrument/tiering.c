#include "recorder/instrument/tiering.h"

#include "base/text.h"
#include "formats/json.h"
#include "os/file.h"
#include "os/folder_listing.h"

struct config_search {
    const char *folder;
    bool is_off;
};

static void read_config(void *context, const char *name)
{
    struct config_search *search = context;
    if (!text_ends_with(name, ".runtimeconfig.json"))
        return;
    AUTO_FREE char *path = xasprintf("%s/%s", search->folder, name);
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    if (!mapped_file_init(&file, path, NULL))
        return;
    AUTO_JSON struct json_value *root = json_parse(file.bytes, NULL);
    const struct json_value *properties =
        json_member(json_member(root, "runtimeOptions"), "configProperties");
    bool is_on;
    if (json_as_bool(json_member(properties, "System.Runtime.TieredCompilation"), &is_on) && !is_on)
        search->is_off = true;
}

bool tiering_is_off(const char *module_path)
{
    const char *setting = getenv("DOTNET_TieredCompilation");
    if (setting)
        return strcmp(setting, "0") == 0;
    AUTO_FREE char *folder = path_folder(module_path);
    struct config_search search = {folder};
    folder_each_name(folder, read_config, &search);
    return search.is_off;
}
