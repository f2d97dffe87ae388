#include "base/text.h"
#include "views/call_tree.h"
#include "views/exports.h"
#include "views/names.h"

struct folder {
    FILE *stream;
    struct span *names; // by label
    struct buffer line;
    size_t *line_ends; // by depth
    struct period_counter periods;
};

static void write_line(void *context, const struct tree_node *node)
{
    struct folder *folder = context;
    buffer_truncate(&folder->line, node->depth ? folder->line_ends[node->depth - 1] : 0);
    if (node->depth)
        buffer_u8(&folder->line, ';');
    buffer_append(&folder->line, folder->names[node->key].data, folder->names[node->key].size);
    arrsetlen(folder->line_ends, node->depth);
    arrput(folder->line_ends, folder->line.size);

    uint64_t weight = count_periods(&folder->periods, node->self);
    if (!weight)
        return;
    buffer_u8(&folder->line, ' ');
    append_decimal(&folder->line, weight, 0);
    buffer_u8(&folder->line, '\n');
    fwrite(folder->line.data, 1, folder->line.size, folder->stream);
}

// The format has no escapes, so its separators must not occur in a name.
static struct span folded_name(struct arena *arena, const char *label)
{
    struct buffer name AUTO_BUFFER = {0};
    text_append_printable(&name, label);
    char *copy = arena_copy(arena, buffer_span(&name));
    for (char *separator = copy; (separator = strchr(separator, ';'));)
        *separator = ':';
    return span_of(copy, name.size);
}

bool export_folded(const struct view *view, FILE *stream, struct error *error)
{
    (void)error;
    struct frame_labels labels CLEANUP(frame_labels_deinit);
    frame_labels_init(&labels, view);
    struct arena arena CLEANUP(arena_deinit) = {0};
    struct folder folder = {stream, .periods = period_counter_of(view)};
    for (size_t i = 0; i < string_count(&labels.texts); i++)
        arrput(folder.names, folded_name(&arena, string_at(&labels.texts, i)));
    call_tree_visit(view, &(struct tree_request){labels.number_of, string_count(&labels.texts),
                                                 .visit = write_line, .context = &folder});
    arrfree(folder.names);
    arrfree(folder.line_ends);
    buffer_deinit(&folder.line);
    return true;
}
