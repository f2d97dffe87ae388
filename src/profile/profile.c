#include "profile/profile.h"

#include "base/pattern.h"
#include "base/text.h"
#include "base/word_table.h"
#include "formats/names.h"
#include "formats/namesakes.h"

// Keys are hashed as bytes.
_Static_assert(sizeof(struct profile_function) == 24, "a function has no padding");
_Static_assert(sizeof(struct profile_frame) == 40, "a frame has no padding");

struct row_index {
    struct word_table by_hash;
    uint32_t seen;
};

// A reader appends rows directly and most commands never look one up, so each index takes in the
// rows that it has not seen only when it is asked.
struct profile_index {
    struct word_table strings;
    struct buffer scratch;
    struct row_index functions, frames;
    // Most stacks have one callee, so only the later ones go in the table.
    struct first_callee {
        uint32_t frame, stack;
    } * first_callees;
    struct word_table later_callees;
};

// The number of the row that equals `row`. If there is none, it is noted as row `number`.
static uint32_t find_or_note(struct word_table *by_hash, const uint8_t *rows, struct span row,
                             uint32_t number)
{
    uint64_t key = word_hash(row);
    for (uint64_t found; (found = word_table_get(by_hash, key)); key++)
        if (memcmp(rows + found * row.size, row.data, row.size) == 0)
            return (uint32_t)found;
    word_table_put(by_hash, key, number);
    return number;
}

// Gives `count` for a new row, which the caller then appends.
static uint32_t row_number(struct row_index *index, const void *rows, size_t count, struct span row)
{
    while (index->seen + 1 < count) {
        struct span unseen = span_of((const uint8_t *)rows + ++index->seen * row.size, row.size);
        find_or_note(&index->by_hash, rows, unseen, index->seen);
    }
    uint32_t number = find_or_note(&index->by_hash, rows, row, (uint32_t)count);
    index->seen += number == count;
    return number;
}

static const char no_text[] = "";

void profile_init(struct profile *profile)
{
    *profile = (struct profile){
        .info = {.program = no_text, .source = no_text, .platform = no_text},
        .damage = no_text,
        .index = xcalloc(1, sizeof *profile->index),
    };
    profile_add_module(profile, &(struct profile_module){0});
    profile_add_process(profile, &(struct profile_process){0});
    profile_add_thread(profile, &(struct profile_thread){0});
    arrput(profile->functions,
           ((struct profile_function){.name = no_text, .qualified_name = no_text}));
    arrput(profile->frames, ((struct profile_frame){
                                .il_offset = NO_IL_OFFSET, .file = no_text, .file_hash = no_text}));
    arrput(profile->stacks, ((struct profile_stack){0}));
}

void profile_deinit(struct profile *profile)
{
    if (profile->index) {
        word_table_deinit(&profile->index->strings);
        buffer_deinit(&profile->index->scratch);
        word_table_deinit(&profile->index->functions.by_hash);
        word_table_deinit(&profile->index->frames.by_hash);
        arrfree(profile->index->first_callees);
        word_table_deinit(&profile->index->later_callees);
        free(profile->index);
    }
    arrfree(profile->modules);
    arrfree(profile->functions);
    arrfree(profile->frames);
    arrfree(profile->stacks);
    arrfree(profile->processes);
    arrfree(profile->threads);
    arrfree(profile->samples);
    arrfree(profile->method_loads);
    arrfree(profile->markers);
    arena_deinit(&profile->arena);
    *profile = (struct profile){0};
}

const char *profile_string(struct profile *profile, const char *text)
{
    if (!text || !*text)
        return no_text;
    struct profile_index *index = profile->index;
    buffer_truncate(&index->scratch, 0);
    text_append_utf8(&index->scratch, span_of_string(text));
    uint64_t key = word_hash(buffer_span(&index->scratch));
    for (const char *found; (found = (const char *)word_table_get(&index->strings, key)); key++)
        if (strcmp(found, index->scratch.data) == 0)
            return found;
    char *copy = arena_copy(&profile->arena, buffer_span(&index->scratch));
    word_table_put(&index->strings, key, (uintptr_t)copy);
    return copy;
}

const char *profile_event_name(enum profile_event event)
{
    static const char *const names[EVENT_COUNT] = {"cpu", "wall", "alloc", "locks", "exceptions"};
    return names[event];
}

const char *code_kind_name(enum code_kind kind)
{
    static const char *const names[CODE_KIND_COUNT] = {
        "other", "unknown", "precompiled", "tier 0", "optimized", "inlined", "dynamic",
        "GC",    "JIT",     "runtime",     "native", "kernel",    "traced"};
    return names[kind];
}

uint32_t profile_add_module(struct profile *profile, const struct profile_module *module)
{
    struct profile_module row = *module;
    const char **strings[] = {&row.name,
                              &row.path,
                              &row.version,
                              &row.identity.id,
                              &row.identity.pdb_path,
                              &row.identity.pdb_id,
                              &row.identity.pdb_checksum,
                              &row.image.reason,
                              &row.image.remedy,
                              &row.image.target};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = profile_string(profile, *strings[i]);
    arrput(profile->modules, row);
    return (uint32_t)arrlenu(profile->modules) - 1;
}

uint32_t profile_add_process(struct profile *profile, const struct profile_process *process)
{
    struct profile_process row = *process;
    row.name = profile_string(profile, row.name);
    row.runtime = profile_string(profile, row.runtime);
    arrput(profile->processes, row);
    return (uint32_t)arrlenu(profile->processes) - 1;
}

uint32_t profile_add_thread(struct profile *profile, const struct profile_thread *thread)
{
    struct profile_thread row = *thread;
    row.name = profile_string(profile, row.name);
    arrput(profile->threads, row);
    return (uint32_t)arrlenu(profile->threads) - 1;
}

uint32_t profile_function(struct profile *profile, const struct profile_function *function)
{
    struct profile_function row = *function;
    row.name = profile_string(profile, row.name);
    bool adds = row.qualified_name && strcmp(row.qualified_name, row.name) != 0;
    row.qualified_name = profile_string(profile, adds ? row.qualified_name : NULL);
    uint32_t number = row_number(&profile->index->functions, profile->functions,
                                 arrlenu(profile->functions), span_of(&row, sizeof row));
    if (number == arrlenu(profile->functions))
        arrput(profile->functions, row);
    return number;
}

uint32_t profile_frame(struct profile *profile, const struct profile_frame *frame)
{
    struct profile_frame row = *frame;
    row.file = profile_string(profile, row.file);
    row.file_hash = profile_string(profile, row.file_hash);
    uint32_t number = row_number(&profile->index->frames, profile->frames, arrlenu(profile->frames),
                                 span_of(&row, sizeof row));
    if (number == arrlenu(profile->frames))
        arrput(profile->frames, row);
    return number;
}

static uint64_t callee_key(struct profile_stack stack)
{
    return (uint64_t)stack.parent << 32 | stack.frame;
}

static void index_stacks(struct profile_index *index, const struct profile_stack *stacks)
{
    for (uint32_t stack = (uint32_t)arrlenu(index->first_callees); stack < arrlenu(stacks);
         stack++) {
        arrput(index->first_callees, (struct first_callee){0});
        struct first_callee *first = &index->first_callees[stacks[stack].parent];
        if (first->stack)
            word_table_put(&index->later_callees, callee_key(stacks[stack]), stack);
        else
            *first = (struct first_callee){stacks[stack].frame, stack};
    }
}

uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t frame)
{
    struct profile_index *index = profile->index;
    index_stacks(index, profile->stacks);
    struct profile_stack row = {parent, frame};
    struct first_callee first = index->first_callees[parent];
    uint32_t found = !first.stack || first.frame == frame
                         ? first.stack
                         : (uint32_t)word_table_get(&index->later_callees, callee_key(row));
    if (found)
        return found;
    arrput(profile->stacks, row);
    return (uint32_t)arrlenu(profile->stacks) - 1;
}

void profile_cut_stacks(struct profile *profile, size_t count)
{
    arrsetlen(profile->stacks, count);
    array_clear(profile->index->first_callees);
    word_table_deinit(&profile->index->later_callees);
}

void profile_clip_wall_time(struct profile *profile, uint64_t from, uint64_t to)
{
    array_each (sample, profile->samples) {
        uint64_t start = max_u64(sample->time, from);
        uint64_t end = min_u64(sample->time + sample->weight, to);
        if (sample->event != EVENT_WALL || start >= end)
            continue;
        double share = (double)(end - start) / (double)sample->weight;
        sample->count = (uint32_t)max_u64((uint64_t)(sample->count * share), 1);
        sample->time = start;
        sample->weight = end - start;
    }
}

bool profile_function_fits(const struct profile_function *function, const char *pattern)
{
    const char *label = strstr(pattern, " [");
    AUTO_FREE char *cut = label ? xasprintf("%.*s", (int)(label - pattern), pattern) : NULL;
    pattern = cut ? cut : pattern;
    struct buffer qualified AUTO_BUFFER = {0};
    if (*function->qualified_name)
        namesakes_spell(function->qualified_name, strstr(pattern, NAME_ASSEMBLY_END), &qualified);
    return pattern_occurs(pattern, function->name) ||
           pattern_occurs(pattern, buffer_text(&qualified));
}

uint32_t profile_type_frame(struct profile *profile, const char *name, const char *qualified_name)
{
    uint32_t function =
        profile_function(profile, &(struct profile_function){*name ? name : "[unknown type]",
                                                             .qualified_name = qualified_name});
    return profile_frame(profile, &(struct profile_frame){function, CODE_LABEL, NO_IL_OFFSET});
}

uint32_t profile_label_frame(struct profile *profile, enum code_kind kind, const char *name)
{
    uint32_t function = profile_function(profile, &(struct profile_function){.name = name});
    return profile_frame(profile, &(struct profile_frame){function, kind, NO_IL_OFFSET});
}
