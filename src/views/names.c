#include "views/names.h"

#include "base/pattern.h"
#include "base/text.h"
#include "formats/namesakes.h"

struct name_count {
    char *key;
    size_t value;
};

// Each level says more than the last, for modules that the last left alike.
static void append_module_label(struct buffer *out, const struct profile *profile, size_t index,
                                int level)
{
    const struct profile_module *module = &profile->modules[index];
    const char *detail = level == 1 ? module->version : module->path;
    buffer_string(out, module->name);
    if (level == 3)
        buffer_printf(out, " (#%zu)", index);
    else if (*detail)
        buffer_printf(out, " (%s)", detail);
}

static void label_modules(struct view *view)
{
    const struct profile *profile = view->profile;
    size_t count = arrlenu(profile->modules);
    const char **labels = arena_alloc(&view->arena, count * sizeof *labels);
    for (size_t i = 0; i < count; i++)
        labels[i] = profile->modules[i].name;
    struct buffer label AUTO_BUFFER = {0};
    for (int level = 1; level <= 3; level++) {
        struct name_count *uses = NULL;
        for (size_t i = 1; i < count; i++) {
            size_t before = shget(uses, labels[i]);
            shput(uses, labels[i], before + 1);
        }
        for (size_t i = 1; i < count; i++) {
            if (shget(uses, labels[i]) == 1)
                continue;
            buffer_truncate(&label, 0);
            append_module_label(&label, profile, i, level);
            labels[i] = arena_copy(&view->arena, buffer_span(&label));
        }
        shfree(uses);
    }
    view->module_labels = labels;
}

static void qualify_namesakes(struct view *view)
{
    const struct profile_function *functions = view->profile->functions;
    size_t count = arrlenu(functions);
    AUTO_FREE const char **full_names = xcalloc(count, sizeof *full_names);
    view->function_names = arena_alloc(&view->arena, count * sizeof *view->function_names);
    for (size_t i = 0; i < count; i++) {
        view->function_names[i] = functions[i].name;
        full_names[i] = functions[i].qualified_name;
    }
    namesakes_resolve(view->function_names, full_names, count, &view->arena);
}

struct named_function {
    const char *name, *module_name; // a profile has one copy of each string
    uint32_t module, function;
};

static int compare_named(const void *left, const void *right)
{
    const struct named_function *a = left, *b = right;
    if (a->name != b->name)
        return compare_u64((uintptr_t)a->name, (uintptr_t)b->name);
    if (a->module_name != b->module_name)
        return compare_u64((uintptr_t)a->module_name, (uintptr_t)b->module_name);
    return a->module != b->module ? compare_u64(a->module, b->module)
                                  : compare_u64(a->function, b->function);
}

static bool same_build(const struct profile_module *a, const struct profile_module *b)
{
    return a->version == b->version && a->identity.id == b->identity.id;
}

void view_resolve_names(struct view *view)
{
    const struct profile *profile = view->profile;
    label_modules(view);
    qualify_namesakes(view);
    size_t count = arrlenu(profile->functions);
    AUTO_FREE struct named_function *sorted = xcalloc(count, sizeof *sorted);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = (struct named_function){function_name(view, i), function_module(view, i)->name,
                                            profile->functions[i].module, i};
    }
    qsort(sorted, count, sizeof *sorted, compare_named);

    AUTO_FREE uint32_t *first_of = xcalloc(count, sizeof *first_of);
    view->function_has_twin = arena_alloc(&view->arena, count);
    for (size_t start = 0, end; start < count; start = end) {
        const struct named_function *first = &sorted[start];
        bool twins = false;
        for (end = start; end < count && sorted[end].name == first->name &&
                          sorted[end].module_name == first->module_name;
             end++)
            twins |= !same_build(&profile->modules[first->module],
                                 &profile->modules[sorted[end].module]);
        for (size_t i = start; i < end; i++) {
            first = sorted[i].module == first->module ? first : &sorted[i];
            first_of[sorted[i].function] = first->function;
            view->function_has_twin[sorted[i].function] = twins;
        }
    }
    view->function_of = arena_alloc(&view->arena, arrlenu(profile->frames) * sizeof(uint32_t));
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        view->function_of[i] = first_of[profile->frames[i].function];
}

void append_function_label(struct buffer *out, const struct view *view, uint32_t function,
                           enum code_kind kind)
{
    const char *name = function_name(view, function);
    buffer_string(out, *name ? name : FRAME_UNKNOWN);
    if (view->function_has_twin[function])
        buffer_printf(out, " [%s]", function_module_label(view, function));
    if ((kind == CODE_GC || kind == CODE_JIT || kind == CODE_RUNTIME) && strstr(name, "+0x"))
        buffer_printf(out, " [%s]", code_kind_name(kind));
}

static void append_frame_label(struct buffer *out, const struct view *view, uint32_t frame)
{
    const struct profile_frame *row = &view->profile->frames[frame];
    append_function_label(out, view, view->function_of[frame], row->kind);
    if (row->kind == CODE_INLINED)
        buffer_string(out, " [inlined]");
    if (!view->options.lines)
        return;
    if (row->line)
        buffer_printf(out, " %s:%u", path_file_name(row->file), row->line);
    else if (row->il_offset >= 0 &&
             function_module(view, row->function)->identity.kind == MODULE_MANAGED)
        buffer_printf(out, " IL_%04x", (unsigned)row->il_offset);
}

char *pattern_without_labels(const char *pattern)
{
    static const char *const labels[] = {" [inlined]", " [partly inlined]", " [GC]", " [JIT]",
                                         " [runtime]"};
    char *bare = xstrdup(pattern);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (strlen(bare) > strlen(labels[i]) && text_ends_with(bare, labels[i]))
            bare[strlen(bare) - strlen(labels[i])] = '\0';
    return bare;
}

bool function_fits(const struct view *view, uint32_t function, const char *pattern)
{
    struct buffer label AUTO_BUFFER = {0};
    if (strstr(pattern, " ["))
        buffer_printf(&label, "%s [%s]", function_name(view, function),
                      function_module_label(view, function));
    return pattern_occurs(pattern, view->profile->functions[function].name) ||
           pattern_occurs(pattern, label.size ? label.data : function_name(view, function));
}

bool module_fits(const struct profile *profile, uint32_t module, const char *pattern)
{
    for (int level = 1; level <= 3 && strstr(pattern, " ("); level++) {
        struct buffer label AUTO_BUFFER = {0};
        append_module_label(&label, profile, module, level);
        if (pattern_occurs(pattern, buffer_text(&label)))
            return true;
    }
    return pattern_occurs(pattern, profile->modules[module].name);
}

void append_thread_name(struct buffer *out, const struct profile_thread *thread)
{
    if (*thread->name)
        buffer_string(out, thread->name);
    else
        buffer_printf(out, "thread %u", thread->tid);
}

void frame_labels_init(struct frame_labels *labels, const struct view *view)
{
    const struct profile *profile = view->profile;
    *labels = (struct frame_labels){xcalloc(arrlenu(profile->frames), sizeof(uint32_t))};
    AUTO_FREE bool *used = reached_frames(view);
    struct buffer text AUTO_BUFFER = {0};
    for (uint32_t frame = 0; frame < arrlenu(profile->frames); frame++) {
        if (!used[frame])
            continue;
        buffer_truncate(&text, 0);
        append_frame_label(&text, view, frame);
        labels->number_of[frame] = string_number(&labels->texts, text.data);
        if (labels->number_of[frame] == arrlenu(labels->first_frames))
            arrput(labels->first_frames, frame);
    }
}

void frame_labels_deinit(struct frame_labels *labels)
{
    free(labels->number_of);
    string_numbers_deinit(&labels->texts);
    arrfree(labels->first_frames);
}
