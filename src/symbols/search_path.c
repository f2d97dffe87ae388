#include "symbols/search_path.h"

#include "base/pattern.h"
#include "base/table.h"
#include "base/text.h"
#include "os/folders.h"

static const char microsoft_server[] = "https://msdl.microsoft.com/download/symbols";
static const char nuget_server[] = "https://symbols.nuget.org/download/symbols";

static bool is_url(const char *text)
{
    return pattern_matches("http://*", text) || pattern_matches("https://*", text);
}

// Cuts the next field off `*rest`, less the spaces and quotes around it. NULL after the last.
static char *next_field(char **rest, char separator)
{
    char *field = *rest;
    if (!field)
        return NULL;
    char *end = strchr(field, separator);
    *rest = end ? end + 1 : NULL;
    if (!end)
        end = field + strlen(field);
    while (end > field && strchr(" \t\r\n\"", end[-1]))
        end--;
    *end = '\0';
    return field + strspn(field, " \t\"");
}

static void add_folder(struct search_path *search, const char *folder)
{
    array_each (place, search->places) {
        if (strcmp(place->location, folder) == 0)
            return;
    }
    arrput(search->places, ((struct symbol_place){.location = folder}));
}

static void add_server(struct search_path *search, const char *url, const char *cache)
{
    size_t size = strlen(url);
    while (url[size - 1] == '/')
        size--;
    struct symbol_place place = {arena_copy(&search->arena, span_of(url, size)),
                                 cache ? cache : ""};
    arrput(search->places, place);
}

// In "srv*NEAR*FAR*URL" each store caches those after it, and an empty one is the default cache.
static void add_chain(struct search_path *search, char *stores, const char *cache)
{
    const char *nearest = NULL;
    for (const char *store; (store = next_field(&stores, '*'));) {
        if (is_url(store)) {
            add_server(search, store, nearest ? nearest : cache);
            continue;
        }
        if (*store)
            add_folder(search, store);
        if (!nearest)
            nearest = *store ? store : search->symbol_cache;
    }
}

static void add_path(struct search_path *search, const char *path, const char **cache)
{
    char *elements = arena_string(&search->arena, path);
    for (char *element; (element = next_field(&elements, ';'));) {
        if (pattern_matches("cache?*", element) && element[5] == '*') {
            next_field(&element, '*');
            const char *folder = next_field(&element, '*');
            *cache = *folder ? folder : search->symbol_cache;
            if (*folder)
                add_folder(search, folder);
            continue;
        }
        if (pattern_matches("symsrv?*", element) && element[6] == '*') {
            next_field(&element, '*');
            next_field(&element, '*'); // the name of a DLL
        } else if (pattern_matches("srv?*", element) && element[3] == '*') {
            next_field(&element, '*');
        }
        add_chain(search, element, *cache);
    }
}

static const char *cache_folder(struct search_path *search, const char *root, const char *name)
{
    AUTO_FREE char *folder = xasprintf("%s/%s", root, name);
    return arena_string(&search->arena, folder);
}

void search_path_init(struct search_path *search, const char *const *paths, size_t count)
{
    *search = (struct search_path){0};
    const char *chosen = getenv("CLRLENS_CACHE");
    AUTO_FREE char *root = chosen && *chosen ? xstrdup(chosen) : folder_for_cache("clrlens");
    if (root) {
        search->symbol_cache = cache_folder(search, root, "symbols");
        search->source_cache = cache_folder(search, root, "sources");
    }
    const char *cache = search->symbol_cache;
    for (size_t i = 0; i < count; i++)
        add_path(search, paths[i], &cache);
    const char *inherited = getenv("_NT_SYMBOL_PATH");
    if (inherited)
        add_path(search, inherited, &cache);
    if (search->symbol_cache)
        add_folder(search, search->symbol_cache);
    search->download_cache = cache;
}

void search_path_deinit(struct search_path *search)
{
    arrfree(search->places);
    arrfree(search->programs);
    arena_deinit(&search->arena);
}

void search_path_add_default_servers(struct search_path *search)
{
    array_each (place, search->places) {
        if (place->cache)
            return;
    }
    add_server(search, microsoft_server, search->download_cache);
    add_server(search, nuget_server, search->download_cache);
}
