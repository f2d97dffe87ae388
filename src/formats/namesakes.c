#include "formats/namesakes.h"

#include "formats/names.h"

uint64_t namesakes_spell(const char *full_name, bool with_assemblies, struct buffer *out)
{
    buffer_truncate(out, 0);
    for (const char *mark; (mark = strchr(full_name, *NAME_ASSEMBLY_START));) {
        buffer_append(out, full_name, (size_t)(mark - full_name));
        const char *end = with_assemblies ? NULL : strstr(mark, NAME_ASSEMBLY_END);
        full_name = end ? end + strlen(NAME_ASSEMBLY_END) : mark + 1;
    }
    buffer_string(out, full_name);
    return word_hash(buffer_span(out));
}

void namesakes_resolve(const char **names, const char *const *full_names, size_t count,
                       struct arena *arena)
{
    struct word_table of_short = {0}, of_qualified = {0}, texts = {0};
    struct buffer text AUTO_BUFFER = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t name = word_hash(span_of_string(names[i]));
        uint64_t qualified = *full_names[i] ? namesakes_spell(full_names[i], false, &text) : name;
        namesakes_note(&of_short, name, qualified);
        // A name whose assemblies are not known is no rival to one whose are.
        if (strchr(full_names[i], *NAME_ASSEMBLY_START))
            namesakes_note(&of_qualified, qualified, word_hash(span_of_string(full_names[i])));
    }
    for (size_t i = 0; i < count; i++) {
        if (!*full_names[i])
            continue;
        uint64_t key = namesakes_spell(full_names[i], false, &text);
        if (namesakes_share(&of_qualified, key))
            key = namesakes_spell(full_names[i], true, &text);
        else if (!namesakes_share(&of_short, word_hash(span_of_string(names[i]))))
            continue;
        if (strcmp(names[i], buffer_text(&text)) == 0)
            continue;
        if (!word_table_get(&texts, key))
            word_table_put(&texts, key, (uintptr_t)arena_copy(arena, buffer_span(&text)));
        names[i] = (const char *)word_table_get(&texts, key);
    }
    word_table_deinit(&of_short);
    word_table_deinit(&of_qualified);
    word_table_deinit(&texts);
}
