#include "views/html/report_code.h"

#include "views/report_images.h"

static void add_modules(struct json_writer *json, const struct view *view)
{
    static const char *const kinds[] = {
        [MODULE_LABEL] = "label", [MODULE_MANAGED] = "managed", [MODULE_NATIVE] = "native"};
    const char **missing = view->symbols ? view->symbols->missing : NULL;
    json_open_array(json, "modules");
    array_each (module, view->profile->modules) {
        ptrdiff_t index = module - view->profile->modules;
        json_open_object(json, NULL);
        json_put_string(json, "name", view->module_labels[index]);
        json_put_string(json, "path", module->path);
        json_put_string(json, "version", module->version);
        json_put_string(json, "kind", kinds[module->identity.kind]);
        json_put_string(json, "image", image_use_name(module->image.use));
        json_put_string(json, "reason", module->image.reason);
        json_put_string(json, "remedy", module->image.remedy);
        json_put_string(json, "missing", missing && missing[index] ? missing[index] : "");
        json_close(json);
    }
    json_close(json);
}

static void add_functions(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct page_column modules = {0};
    json_open_array(&page->json, "functions");
    array_each (function, profile->functions) {
        json_put_string(&page->json, NULL, view->function_names[function - profile->functions]);
        column_put(&modules, function->module);
    }
    json_close(&page->json);
    page_take_column(page, "function", "module", &modules);
}

static void add_file(struct json_writer *json, const struct view *view, uint32_t module,
                     const char *path)
{
    const struct profile_source *source =
        view->symbols ? profile_symbols_source(view->symbols, module, path) : NULL;
    json_open_object(json, NULL);
    json_put_string(json, "path", path);
    if (view->options.no_source)
        json_put_string(json, "problem", "it was left out with --no-source");
    else if (source && source->text)
        json_put_string(json, "text", source->text);
    else
        json_put_string(json, "problem", source ? source->problem : "it was not found");
    json_close(json);
}

// A frame's place is its line where it has a file, and otherwise its IL offset plus one.
static void add_frames(struct page *page, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct file_key {
        const char *path; // the profile keeps one copy of each string
        uintptr_t module;
    };
    struct {
        struct file_key key;
    } *files = NULL;
    struct page_column function = {0}, kind = {0}, file = {0}, place = {0};
    json_open_array(&page->json, "files");
    add_file(&page->json, view, 0, "");
    array_each (frame, profile->frames) {
        struct file_key key = {frame->file, profile->functions[frame->function].module};
        bool has_line = frame->line && *frame->file;
        if (has_line && hmgeti(files, key) < 0) {
            hmputs(files, (__typeof__(*files)){key});
            add_file(&page->json, view, (uint32_t)key.module, key.path);
        }
        column_put(&function, view->function_of[frame - profile->frames]);
        column_put(&kind, frame->kind);
        column_put(&file, has_line ? (uint64_t)hmgeti(files, key) + 1 : 0);
        column_put(&place, has_line               ? frame->line
                           : frame->il_offset < 0 ? 0
                                                  : (uint64_t)frame->il_offset + 1);
    }
    json_close(&page->json);
    hmfree(files);
    page_take_column(page, "frame", "function", &function);
    page_take_column(page, "frame", "kind", &kind);
    page_take_column(page, "frame", "file", &file);
    page_take_column(page, "frame", "place", &place);
}

void page_add_code(struct page *page, const struct view *view)
{
    json_open_array(&page->json, "kinds");
    for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++)
        json_put_string(&page->json, NULL, code_kind_name(kind));
    json_close(&page->json);
    add_modules(&page->json, view);
    add_functions(page, view);
    add_frames(page, view);
}
