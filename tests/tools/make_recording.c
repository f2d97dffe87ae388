// make_recording OUT.clens < DESCRIPTION: writes a recording for tests.
//
// Each line is a word and then KEY=VALUE fields, all separated by tabs. A value may hold \xHH.
//   info      program source start duration period dropped calls complete wall_interval
//   module    name path version native id pdb pdb_id portable embedded image reason remedy
//   process   pid name runtime
//   thread    tid name                                     (in the latest process)
//   function  name qualified module kind token il address file line hash  (`as` names it in stacks)
//   sample    stack event weight count time tid repeat
//   gc        time duration generation reason
//   pool      time workers reason
//   jit       function time duration outcome
//   random    samples functions threads seed mixed         (a call tree like a large program's;
//             with `mixed`, half of its frames are those of the function lines before it)
//   flush                                                  (ends a chunk)
// `stack` is frames from the root, joined by ";". A frame is the `as` or the name of a function
// line, or else a new optimized function in the latest module. `module` is a name or a path.
// Times are nanoseconds. A sample weighs one period and follows the one before it, unless told.
#include "base/buffer.h"
#include "profile/recording.h"
#include "support/property.h"
#include <stdio.h>

static struct profile profile;
static struct recording_writer *writer;
static char **fields;
static struct {
    char *key;
    uint32_t value;
} * frames_by_name;
static uint64_t clock_time;

static _Noreturn void fail(const char *what, const char *word)
{
    fprintf(stderr, "make_recording: %s '%s'\n", what, word);
    exit(1);
}

static void unescape(char *text)
{
    for (const char *next = text; (*text = *next); text++) {
        if (next[0] == '\\' && next[1] == 'x' && next[2] && next[3]) {
            *text = (char)strtoul((char[]){next[2], next[3], 0}, NULL, 16);
            next += 3;
        }
        next++;
    }
}

static char *raw_field(const char *key)
{
    array_each (field, fields)
        if (strncmp(*field, key, strlen(key)) == 0 && (*field)[strlen(key)] == '=')
            return *field + strlen(key) + 1;
    return NULL;
}

static const char *text(const char *key, const char *fallback)
{
    char *value = raw_field(key);
    if (value)
        unescape(value);
    return value ? value : fallback;
}

static uint64_t number(const char *key, uint64_t fallback)
{
    return raw_field(key) ? strtoull(raw_field(key), NULL, 0) : fallback;
}

// The position of the field's value among `choices`, which end with NULL.
static unsigned choice(const char *key, unsigned fallback, const char *const *choices)
{
    const char *value = raw_field(key);
    for (unsigned i = 0; value && choices[i]; i++)
        if (strcmp(value, choices[i]) == 0)
            return i;
    if (value)
        fail("unknown choice", value);
    return fallback;
}

static void read_info(void)
{
    struct profile_info *info = &profile.info;
    info->has_calls = number("calls", 0);
    info->program = profile_string(&profile, text("program", "app"));
    info->source = profile_string(&profile, text("source", info->has_calls ? "trace" : "perf"));
    info->platform = profile_string(&profile, "linux-x64");
    info->start_unix_ns = number("start", UINT64_C(1700000000000000000));
    info->duration = number("duration", 0);
    info->period = number("period", info->has_calls ? 0 : 1000000);
    info->dropped_samples = number("dropped", 0);
    info->complete = number("complete", 1);
    info->wall_interval = number("wall_interval", 0);
}

static void read_module(void)
{
    profile_add_module(&profile,
                       &(struct profile_module){
                           text("name", "App.dll"), text("path", ""), text("version", ""),
                           .identity = {number("native", 0) ? MODULE_NATIVE : MODULE_MANAGED,
                                        text("id", ""), text("pdb", ""), text("pdb_id", ""), "",
                                        number("portable", 1), number("embedded", 0)},
                           .image = {choice("image", IMAGE_NONE,
                                            (const char *[]){"none", "used", "refused", NULL}),
                                     text("reason", ""), text("remedy", "")}});
}

static uint32_t module_named(const char *name)
{
    if (arrlenu(profile.modules) == 1)
        profile_add_module(&profile, &(struct profile_module){"App.dll", "/app/App.dll",
                                                              .identity.kind = MODULE_MANAGED});
    for (uint32_t i = (uint32_t)arrlenu(profile.modules); i-- > 0;)
        if (!name || !strcmp(profile.modules[i].name, name) ||
            !strcmp(profile.modules[i].path, name))
            return i;
    fail("unknown module", name);
}

static uint32_t latest_process(void)
{
    if (arrlenu(profile.processes) == 1)
        profile_add_process(&profile, &(struct profile_process){100, "app", "10.0.0"});
    return (uint32_t)arrlenu(profile.processes) - 1;
}

static uint32_t thread_with(uint64_t tid)
{
    for (uint32_t i = (uint32_t)arrlenu(profile.threads) - 1; i > 0; i--)
        if (!tid || profile.threads[i].tid == tid)
            return i;
    return profile_add_thread(
        &profile, &(struct profile_thread){latest_process(), tid ? (uint32_t)tid : 100});
}

static void read_function(void)
{
    const char *kinds[CODE_KIND_COUNT + 1] = {0};
    for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++)
        kinds[kind] = code_kind_name(kind);
    struct profile_function function = {text("name", ""), module_named(text("module", NULL)),
                                        (uint32_t)number("token", 0), text("qualified", "")};
    struct profile_frame frame = {profile_function(&profile, &function),
                                  choice("kind", CODE_OPTIMIZED, kinds),
                                  (int32_t)number("il", (uint64_t)NO_IL_OFFSET),
                                  (uint32_t)number("line", 0),
                                  number("address", 0),
                                  text("file", ""),
                                  text("hash", "")};
    uint32_t index = profile_frame(&profile, &frame);
    shput(frames_by_name, text("as", function.name), index);
}

static uint32_t frame_named(const char *name)
{
    if (shgeti(frames_by_name, name) >= 0)
        return shget(frames_by_name, name);
    if (strcmp(name, FRAME_UNKNOWN) == 0 || strcmp(name, FRAME_TRUNCATED) == 0)
        return profile_label_frame(&profile,
                                   strcmp(name, FRAME_UNKNOWN) ? CODE_LABEL : CODE_UNKNOWN, name);
    uint32_t function =
        profile_function(&profile, &(struct profile_function){name, module_named(NULL)});
    return profile_frame(&profile, &(struct profile_frame){function, CODE_OPTIMIZED, NO_IL_OFFSET});
}

static void add_sample(struct profile_sample sample)
{
    sample.time = clock_time;
    clock_time += profile.info.period;
    profile.info.events |= 1U << sample.event;
    profile.info.duration = max_u64(profile.info.duration, clock_time);
    arrput(profile.samples, sample);
}

static void read_sample(void)
{
    const char *events[EVENT_COUNT + 1] = {0};
    for (enum profile_event event = 0; event < EVENT_COUNT; event++)
        events[event] = profile_event_name(event);
    struct profile_sample sample = {
        0, number("weight", profile.info.period), thread_with(number("tid", 0)),
        0, (uint32_t)number("count", 1),          choice("event", EVENT_CPU, events)};
    clock_time = number("time", clock_time);
    uint64_t repeat = number("repeat", 1);
    char *names = raw_field("stack");
    for (char *name = names ? strtok(names, ";") : NULL; name; name = strtok(NULL, ";")) {
        unescape(name);
        sample.stack = profile_stack(&profile, sample.stack, frame_named(name));
    }
    while (repeat--)
        add_sample(sample);
}

static void read_marker(enum marker_kind kind, const char *value_key)
{
    struct profile_marker marker = {number("time", clock_time),
                                    number("duration", 0),
                                    number(value_key, 0),
                                    thread_with(0),
                                    kind,
                                    profile_string(&profile, text("reason", ""))};
    arrput(profile.markers, marker);
}

static void read_jit(void)
{
    uint32_t frame = frame_named(text("function", ""));
    struct profile_method_load load = {
        number("time", clock_time), number("duration", 0), thread_with(0),
        profile.frames[frame].function,
        choice("outcome", METHOD_COMPILED,
               (const char *[]){"precompiled", "rejected", "compiled", "recompiled", NULL})};
    arrput(profile.method_loads, load);
}

static void flush(bool complete)
{
    struct error error;
    bool asked = profile.info.complete;
    profile.info.complete = asked && complete;
    if (!recording_writer_flush(writer, &profile, &error))
        fail("cannot flush", error.message);
    profile.info.complete = asked;
}

// Each function has four callees, of which the first is by far the likeliest.
static void read_random(void)
{
    struct prng prng = {number("seed", 1)};
    uint64_t function_count = number("functions", 20000), thread_count = number("threads", 8);
    AUTO_ARRAY uint32_t *frames = NULL;
    size_t declared = number("mixed", 0) ? arrlenu(profile.frames) - 1 : 0;
    for (uint64_t i = 0; i < function_count; i++) {
        AUTO_FREE char *name =
            xasprintf("Company.Product.Area%u.Type%u.Method%u(string, List<int>)",
                      (unsigned)(i % 37), (unsigned)(i / 16), (unsigned)i);
        uint32_t first = declared && i % 2 ? 1 + (uint32_t)(i / 2 % declared) : frame_named(name);
        struct profile_frame frame = profile.frames[first];
        frame.kind = CODE_PRECOMPILED + (unsigned)(i % 3);
        for (frame.il_offset = 0; frame.il_offset < 4; frame.il_offset++)
            arrput(frames, profile_frame(&profile, &frame));
    }
    for (uint64_t left = frames ? number("samples", 1000) : 0; left > 0; left--) {
        uint32_t stack = 0;
        uint64_t function = 0;
        for (uint64_t depth = 10 + prng_below(&prng, 50); depth > 0; depth--) {
            uint64_t site = prng_below(&prng, 100) < 96 ? 0 : 1 + prng_below(&prng, 3);
            stack = profile_stack(&profile, stack, frames[function * 4 + site]);
            function = prng_below(&(struct prng){function * 4 + site}, function_count);
        }
        add_sample((struct profile_sample){
            0, profile.info.period, thread_with(100 + prng_below(&prng, thread_count)), stack, 1});
        if (left % 2000 == 0)
            flush(false);
    }
}

static void read_line(const char *word)
{
    if (strcmp(word, "info") == 0)
        read_info();
    else if (strcmp(word, "module") == 0)
        read_module();
    else if (strcmp(word, "process") == 0)
        profile_add_process(&profile,
                            &(struct profile_process){(uint32_t)number("pid", 100),
                                                      text("name", "app"), text("runtime", "")});
    else if (strcmp(word, "thread") == 0)
        profile_add_thread(&profile,
                           &(struct profile_thread){latest_process(), (uint32_t)number("tid", 100),
                                                    text("name", "")});
    else if (strcmp(word, "function") == 0)
        read_function();
    else if (strcmp(word, "sample") == 0)
        read_sample();
    else if (strcmp(word, "gc") == 0)
        read_marker(MARKER_GC_PAUSE, "generation");
    else if (strcmp(word, "pool") == 0)
        read_marker(MARKER_THREAD_POOL, "workers");
    else if (strcmp(word, "jit") == 0)
        read_jit();
    else if (strcmp(word, "random") == 0)
        read_random();
    else if (strcmp(word, "flush") == 0)
        flush(false);
    else
        fail("unknown word", word);
}

int main(int argc, char **argv)
{
    struct error error;
    if (argc != 2)
        fail("expected", "OUT.clens < DESCRIPTION");
    writer = recording_writer_open(argv[1], true, &error);
    if (!writer)
        fail("cannot start", error.message);
    profile_init(&profile);
    sh_new_arena(frames_by_name);
    read_info();
    struct buffer description AUTO_BUFFER = {0};
    for (int character; (character = getchar()) != EOF;)
        buffer_u8(&description, (uint8_t)character);
    buffer_u8(&description, '\n');
    for (char *line = description.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = 0;
        array_clear(fields);
        for (char *field = strtok(line, "\t"); field; field = strtok(NULL, "\t"))
            arrput(fields, field);
        if (arrlenu(fields))
            read_line(fields[0]);
    }
    flush(true);
    shfree(frames_by_name);
    arrfree(fields);
    profile_deinit(&profile);
    return !recording_writer_close(writer, NULL);
}
