#include "recorder/instrument/fsharp_copies.h"

#include "base/bisect.h"
#include "base/text.h"
#include "formats/metadata_query.h"
#include "recorder/instrument/fsharp_inline.h"
#include "recorder/instrument/fsharp_size.h"
#include "recorder/instrument/generated.h"

struct finder {
    struct covered_module *module;
    const struct metadata *metadata;
    bool is_optimized;
    struct line_span **declarations; // by document
    struct il_body body;
    struct {
        char *key; // the places of its statements
        struct covered_method *value;
    } * originals;
};

static const struct sequence_point *point_of(const struct covered_module *module,
                                             const struct covered_method *method, uint32_t index)
{
    return &module->points[method->points.first + index].at;
}

static bool is_in_inline_declaration(const struct finder *finder,
                                     const struct covered_method *method)
{
    const struct sequence_point *first = point_of(finder->module, method, 0);
    const struct line_span *all = finder->declarations[first->document];
    size_t index = bisect(i, arrlenu(all), all[i].last < first->start_line);
    if (index == arrlenu(all))
        return false;
    for (uint32_t i = 0; i < method->points.count; i++) {
        const struct sequence_point *point = point_of(finder->module, method, i);
        if (point->start_line < all[index].first || point->start_line > all[index].last)
            return false;
    }
    return true;
}

// One that takes witnesses for its constraints, or a debug build's for the types of one call.
static bool is_variant(const struct finder *finder, const struct covered_method *method)
{
    const char *name = metadata_method_name(finder->metadata, method->token);
    return text_ends_with(name, "$W") || strstr(name, ">__debug@");
}

// A file whose values are all constants has an initializer that nothing ever needs.
static bool only_names_constants(const struct finder *finder, const struct covered_method *method)
{
    if (strcmp(metadata_method_name(finder->metadata, method->token), ".cctor") != 0)
        return false;
    array_each (instruction, finder->body.instructions) {
        uint32_t callee = (uint32_t)instruction->operand;
        enum il_opcode opcode = instruction->opcode;
        bool gets = opcode == IL_CALL && token_table(callee) == TABLE_METHOD_DEF &&
                    text_starts_with(metadata_method_name(finder->metadata, callee), "get_");
        if (!gets && il_opcodes[opcode].flow != FLOW_NEXT && opcode != IL_RET)
            return false;
    }
    return true;
}

static bool is_copied_unasked(struct finder *finder, const struct covered_method *method)
{
    return il_body_decode(guest_module_body(finder->module->guest, method->token), &finder->body,
                          NULL) &&
           (finder->is_optimized
                ? fsharp_may_copy(finder->module->guest, method->token, &finder->body)
                : only_names_constants(finder, method));
}

static void add_twin(struct covered_method *original, struct covered_method *twin)
{
    twin->copying.is_twin = true;
    twin->copying.next_twin = original->copying.next_twin;
    original->copying.next_twin = twin;
}

// Links an inline method to an earlier one that has the same statements. Other methods may have the
// same statements and yet do different things.
static void join_twins(struct finder *finder, struct covered_method *method, bool is_inline)
{
    AUTO_BUFFER struct buffer places = {0};
    for (uint32_t i = 0; i < method->points.count; i++) {
        const struct sequence_point *at = point_of(finder->module, method, i);
        buffer_printf(&places, "%u %u:%u-%u:%u,", at->document, at->start_line, at->start_column,
                      at->end_line, at->end_column);
    }
    struct covered_method *original = shget(finder->originals, places.data);
    if (!original || !is_inline) {
        shput(finder->originals, places.data, method);
        return;
    }
    original->copying.is_copied = true;
    add_twin(original, method);
}

static void mark_method(struct finder *finder, struct covered_method *method)
{
    if (closes_fsharp_sequence(finder->metadata, method->token) &&
        method > finder->module->methods && method[-1].token == method->token - 1) {
        add_twin(method - 1, method);
        return;
    }
    bool is_inline = is_in_inline_declaration(finder, method) || is_variant(finder, method);
    method->copying.is_copied = is_inline || is_copied_unasked(finder, method);
    join_twins(finder, method, is_inline);
}

void fsharp_find_copies(struct covered_module *module, const struct source_text *texts,
                        bool is_optimized)
{
    struct finder finder = {module, module->guest->metadata, is_optimized};
    sh_new_arena(finder.originals);
    for (size_t i = 0; i < arrlenu(module->documents); i++)
        arrput(finder.declarations, fsharp_inline_declarations(&texts[i]));
    // Variants come last, so that they give their name to nothing.
    for (int variants = 0; variants < 2; variants++)
        array_each (method, module->methods)
            if (texts[point_of(module, method, 0)->document].language == LANGUAGE_FSHARP &&
                is_variant(&finder, method) == variants)
                mark_method(&finder, method);
    array_each (list, finder.declarations)
        arrfree(*list);
    arrfree(finder.declarations);
    il_body_deinit(&finder.body);
    shfree(finder.originals);
}
