#include "cli/input.h"

#include "os/pipe_path.h"
#include "os/same_file.h"
#include "os/terminal_size.h"
#include "profile/async.h"
#include "profile/nettrace.h"
#include "profile/recording.h"
#include "views/names.h"

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool input_is_stream(const char *path)
{
    return is_standard_input(path) || path_is_pipe(path);
}

static bool is_known_format(struct span bytes)
{
    return recording_detect(bytes) || nettrace_detect(bytes);
}

// Stops after the first block of anything but a recording, which might never end.
static bool read_stream(const char *path, struct buffer *contents, struct error *error)
{
    if (is_standard_input(path) && terminal_width(stdin))
        return error_set(error, "cannot read a recording from the terminal; pipe one in");
    FILE *stream = is_standard_input(path) ? stdin : fopen(path, "rb");
    if (!stream)
        return error_set_errno(error, "cannot read %s", path);
    char block[32768];
    do
        buffer_append(contents, block, fread(block, 1, sizeof block, stream));
    while (!feof(stream) && !ferror(stream) && is_known_format(buffer_span(contents)));
    bool whole = !ferror(stream) || error_set_errno(error, "cannot read %s", path);
    if (stream != stdin)
        fclose(stream);
    return whole;
}

static bool load(const char *path, bool needs_samples, struct profile *profile, struct error *error)
{
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    struct buffer piped AUTO_BUFFER = {0};
    if (input_is_stream(path) ? !read_stream(path, &piped, error)
                              : !mapped_file_init(&file, path, error))
        return false;
    struct span bytes = piped.size ? buffer_span(&piped) : file.bytes;
    if (is_standard_input(path))
        path = "standard input";
    if (bytes.size && !is_known_format(bytes))
        return error_set(error, "%s is neither a .clens recording nor a .nettrace file", path);
    if (nettrace_detect(bytes) ? !nettrace_read(bytes, true, profile, error)
                               : !recording_read(bytes, profile, error))
        return error_prefix(error, "cannot read %s", path);
    if (needs_samples && !profile->info.complete && !arrlenu(profile->samples))
        return error_set(error, "%s holds no samples: %s", path,
                         *profile->damage ? profile->damage
                                          : "it was cut short, or is still being written");
    struct quantity length = quantity(UNIT_NANOSECONDS, profile->info.duration);
    if (*profile->damage)
        note("%s: %s; using the %s before it", path, profile->damage, length.text);
    else if (!profile->info.complete)
        note("%s was cut short, or is still being written; using its first %s", path, length.text);
    return true;
}

bool profile_load(const char *path, struct profile *profile, struct error *error)
{
    return load(path, false, profile, error);
}

static enum profile_event chosen_event(const struct arguments *arguments, const char *path,
                                       const struct profile *profile)
{
    const char *name = option_value(arguments, "event", NULL);
    bool doubtful = (!name || strcmp(name, "cpu") == 0) && nettrace_cpu_is_doubtful(profile);
    if (doubtful)
        note("%s marks almost no sample as running, which .NET 9 and some other runtimes do even "
             "in a busy program; %s",
             path, name ? "--event wall shows all samples" : "showing wall time");
    for (enum profile_event event = 0; name && event < EVENT_COUNT; event++)
        if (strcmp(name, profile_event_name(event)) == 0)
            return event;
    return doubtful ? EVENT_WALL : default_event(profile);
}

bool input_init(struct input *input, const struct arguments *arguments, const char *path,
                enum symbol_detail detail, struct error *error)
{
    *input = (struct input){0};
    struct selection selection = {.thread = option_value(arguments, "thread", NULL),
                                  .function = option_value(arguments, "function", NULL),
                                  .from = option_duration(arguments, "from", 0),
                                  .to = option_duration(arguments, "to", 0)};
    if (option_given(arguments, "to") && selection.to <= selection.from)
        usage_error(arguments, "--to must be later than --from");
    profile_init(&input->profile);
    if (selection.function) {
        AUTO_FREE char *bare = pattern_without_labels(selection.function);
        selection.function = arena_string(&input->profile.arena, bare);
    }
    if (!load(path, true, &input->profile, error))
        return false;
    if (selection.from || selection.to) {
        if (input->profile.info.has_calls)
            return error_set(error, "--from and --to do not apply to %s: a trace has no timeline",
                             path);
        profile_clip_wall_time(&input->profile, selection.from,
                               selection.to ? selection.to : UINT64_MAX);
    }
    if (!option_given(arguments, "raw-frames") &&
        !(selection.function && async_folding_hides(&input->profile, selection.function)))
        profile_fold_async(&input->profile);
    symbolize_as_asked(arguments, &input->profile, detail, selection.function, &input->symbols);
    selection.event = chosen_event(arguments, path, &input->profile);
    view_init(&input->view, &input->profile, &selection);
    input->view.symbols = &input->symbols;
    return true;
}

void input_deinit(struct input *input)
{
    view_deinit(&input->view);
    profile_symbols_deinit(&input->symbols);
    profile_deinit(&input->profile);
}

bool output_beside_input(struct output_file *file, const struct arguments *arguments,
                         const char *path, struct error *error)
{
    *file = (struct output_file){0};
    for (size_t i = 0; i < arguments->operand_count; i++) {
        const char *operand = arguments->operands[i];
        if (same_file(path, is_standard_input(operand) ? NULL : operand))
            return error_set(error, "cannot write %s: it is the recording being read", path);
    }
    return output_file_init(file, path, error);
}
