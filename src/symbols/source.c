#include "symbols/source.h"

#include "base/spelling.h"
#include "base/table.h"
#include "base/text.h"
#include "os/file.h"
#include "os/folder_listing.h"
#include "os/folders.h"
#include "symbols/source_link.h"
#include "symbols/source_text.h"
#include <ctype.h>

struct source_root {
    const char *folder;
    bool named; // by the user
    bool any_case;
};

struct known_folder {
    char *key;
    bool value;
};

struct source_finder {
    const struct search_path *search;
    struct source_root *roots;    // stb_ds array: the user's, then those of the current request
    size_t common_roots;          // how many of them serve every request
    struct known_folder *folders; // stb_ds table: whether a root has a folder of some name
    struct arena arena;
};

// One request, while it is being answered.
struct hunt {
    const struct source_request *request;
    struct source *source;
    struct error problem; // with the first file that was turned down; empty if none was
};

static void add_roots_above(struct source_finder *finder, const char *start, bool any_case)
{
    char *folder = xstrdup(start);
    for (bool known = false; !known; any_case = false) {
        array_each (root, finder->roots)
            known |= !root->named && strcmp(root->folder, folder) == 0;
        if (known)
            break;
        struct source_root root = {arena_string(&finder->arena, folder), false, any_case};
        arrput(finder->roots, root);
        char *parent = path_folder(folder);
        free(folder);
        folder = parent;
    }
    free(folder);
}

struct source_finder *source_finder_new(const struct search_path *search, const char *const *roots,
                                        size_t count)
{
    struct source_finder *finder = xcalloc(1, sizeof *finder);
    finder->search = search;
    sh_new_arena(finder->folders);
    for (size_t i = 0; i < count; i++)
        arrput(finder->roots, ((struct source_root){roots[i], true, true}));
    AUTO_FREE char *working = folder_working();
    if (working)
        add_roots_above(finder, working, true);
    finder->common_roots = arrlenu(finder->roots);
    return finder;
}

void source_finder_free(struct source_finder *finder)
{
    if (!finder)
        return;
    arrfree(finder->roots);
    shfree(finder->folders);
    arena_deinit(&finder->arena);
    free(finder);
}

static bool take_bytes(struct hunt *hunt, struct span bytes, enum source_origin origin)
{
    const struct source_request *request = hunt->request;
    if (*request->hash && !source_text_matches(bytes, request->hash))
        return false;
    source_text_decode(bytes, request->file, &hunt->source->text);
    hunt->source->origin = origin;
    return true;
}

static bool take_file(struct hunt *hunt, const char *path, enum source_origin origin)
{
    if (!file_exists(path))
        return false;
    struct error *problem = hunt->problem.message[0] ? NULL : &hunt->problem;
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    if (!mapped_file_init(&file, path, problem))
        return false;
    if (file.bytes.size > MAX_SOURCE_SIZE)
        return error_set(problem, "%s is larger than %d MiB", path, MAX_SOURCE_SIZE >> 20);
    if (!take_bytes(hunt, file.bytes, origin))
        return error_set(problem, "%s differs from the file that was compiled", path);
    if (origin == SOURCE_LOCAL)
        hunt->source->local_path = xstrdup(path);
    return true;
}

// Files share folders, so remembering the first step spares nearly all calls to the system.
static bool may_hold(struct source_finder *finder, const struct source_root *root, const char *tail)
{
    size_t size = strcspn(tail, "/");
    if (!tail[size])
        return true;
    AUTO_FREE char *path = xasprintf("%s/%.*s", root->folder, (int)size, tail);
    if (shgeti(finder->folders, path) < 0) {
        const char *name = path + strlen(root->folder) + 1;
        AUTO_FREE char *found = root->any_case ? folder_find_any_case(root->folder, name) : NULL;
        shput(finder->folders, path, found || folder_exists(path));
    }
    return shget(finder->folders, path);
}

static bool take_below(struct source_finder *finder, struct hunt *hunt,
                       const struct source_root *root, const char *tail)
{
    if (!may_hold(finder, root, tail))
        return false;
    const char *slash = text_ends_with(root->folder, "/") ? "" : "/";
    AUTO_FREE char *path = root->any_case ? folder_find_any_case(root->folder, tail)
                                          : xasprintf("%s%s%s", root->folder, slash, tail);
    return path && take_file(hunt, path, SOURCE_LOCAL);
}

struct respelling {
    struct hunt *hunt;
    const char *folder, *name;
    const char *rest; // of the path, after `name`
    bool is_found;
};

static bool take_respelled(struct hunt *hunt, const char *folder, const char *tail);

static void try_spelling(void *context, const char *name)
{
    struct respelling *step = context;
    if (step->is_found || !may_be_respelled(name, step->name))
        return;
    const char *slash = text_ends_with(step->folder, "/") ? "" : "/";
    AUTO_FREE char *path = xasprintf("%s%s%s", step->folder, slash, name);
    // A file that fails here may be just another file, which is no problem to report.
    struct hunt trial = {step->hunt->request, step->hunt->source};
    step->is_found = *step->rest
                         ? folder_exists(path) && take_respelled(&trial, path, step->rest + 1)
                         : take_file(&trial, path, SOURCE_LOCAL);
}

// Where a name is missing, each that may be another spelling of it is tried against the hash.
static bool take_respelled(struct hunt *hunt, const char *folder, const char *tail)
{
    size_t size = strcspn(tail, "/");
    AUTO_FREE char *name = xasprintf("%.*s", (int)size, tail);
    AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
    struct respelling step = {hunt, folder, name, tail + size};
    if (file_exists(path) || folder_exists(path))
        try_spelling(&step, name);
    else if (!is_ascii(name))
        folder_each_name(folder, try_spelling, &step);
    return step.is_found;
}

// The build may have had another root: "/_/" in a deterministic one, or another machine's. So each
// tail of the path is tried below each root, the longest first, and the hash settles which is
// right.
static bool take_local(struct source_finder *finder, struct hunt *hunt)
{
    const struct source_request *request = hunt->request;
    if (path_is_local(request->file) && take_file(hunt, request->file, SOURCE_LOCAL))
        return true;
    arrsetlen(finder->roots, finder->common_roots);
    if (*request->module_path) {
        AUTO_FREE char *folder = path_folder(request->module_path);
        add_roots_above(finder, folder, false);
    }
    AUTO_FREE char *path = xstrdup(request->file);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    for (const char *tail = path; *(tail += strspn(tail, "/")); tail += strcspn(tail, "/")) {
        array_each (root, finder->roots) {
            if ((root->named || *request->hash) && take_below(finder, hunt, root, tail))
                return true;
        }
        array_each (root, finder->roots) {
            if (*request->hash && !is_ascii(tail) && take_respelled(hunt, root->folder, tail))
                return true;
        }
    }
    return false;
}

static bool take_embedded(struct hunt *hunt)
{
    const struct source_request *request = hunt->request;
    if (!request->pdb || !portable_pdb_has_source(request->pdb, request->document))
        return false;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!portable_pdb_source(request->pdb, request->document, &bytes, &hunt->problem))
        return false;
    return take_bytes(hunt, buffer_span(&bytes), SOURCE_EMBEDDED) ||
           error_set(&hunt->problem, "the copy in the PDB differs from the file that was compiled");
}

char *source_cache_path(const struct search_path *search, const char *hash)
{
    if (!search->source_cache || !*hash)
        return NULL;
    AUTO_FREE char *name = xstrdup(hash);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    return xasprintf("%s/%s", search->source_cache, name);
}

static bool take_cached(const struct source_finder *finder, struct hunt *hunt)
{
    AUTO_FREE char *path = source_cache_path(finder->search, hunt->request->hash);
    return path && take_file(hunt, path, SOURCE_LINK);
}

bool source_find(struct source_finder *finder, const struct source_request *request,
                 struct source *source, struct error *error)
{
    *source = (struct source){0};
    struct hunt hunt = {request, source};
    if (take_local(finder, &hunt) || take_embedded(&hunt) || take_cached(finder, &hunt))
        return true;
    AUTO_BUFFER struct buffer url = {0};
    bool linked =
        request->pdb && *request->hash &&
        source_link_url(portable_pdb_source_link(request->pdb), request->file, &url, NULL);
    const char *remedy = linked ? "`clrlens symbols fetch --sources` downloads it"
                                : "--source-path names a folder to search";
    if (hunt.problem.message[0])
        return error_set(error, "%s; %s", hunt.problem.message, remedy);
    return error_set(error, "%s is not on this machine; %s", request->file, remedy);
}

void source_deinit(struct source *source)
{
    buffer_deinit(&source->text);
    free(source->local_path);
    *source = (struct source){0};
}
