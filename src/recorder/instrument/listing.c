#include "recorder/instrument/listing.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "il/disassemble.h"

struct lister {
    struct il_listing *listing;
    struct guest_module *module;
    const struct plan_builder *plan;
    struct buffer line;
    struct sequence_points points;
    struct sequence_point next_point;
    bool has_point;
    uint32_t document; // whose text is in `source`
    struct source source;
};

static void end_line(struct lister *lister)
{
    text_append_printable(&lister->listing->text, buffer_text(&lister->line));
    buffer_string(&lister->listing->text, "\n");
    buffer_truncate(&lister->line, 0);
}

static void append_source_line(struct lister *lister, const struct sequence_point *point)
{
    if (point->document != lister->document) {
        source_deinit(&lister->source);
        if (!guest_module_source(lister->module, lister->listing->sources, point->document,
                                 &lister->source))
            lister->source = (struct source){0};
        lister->document = point->document;
    }
    const char *text = buffer_text(&lister->source.text);
    for (uint32_t line = 1; line < point->start_line && *text; line++) {
        text += strcspn(text, "\n");
        text += *text != 0;
    }
    text += strspn(text, " \t");
    if (*text)
        buffer_printf(&lister->line, "  %.*s", (int)strcspn(text, "\n"), text);
}

static void list_points_through(struct lister *lister, uint32_t old_offset)
{
    for (; lister->has_point && lister->next_point.il_offset <= old_offset;
         lister->has_point = sequence_points_next(&lister->points, &lister->next_point)) {
        const struct sequence_point *point = &lister->next_point;
        if (point->hidden) {
            buffer_string(&lister->line, "    // hidden");
        } else {
            AUTO_BUFFER struct buffer file = {0};
            portable_pdb_document_name(&lister->module->symbols.pdb, point->document, &file);
            buffer_printf(&lister->line, "    // %s:%u", path_file_name(buffer_text(&file)),
                          point->start_line);
            append_source_line(lister, point);
        }
        end_line(lister);
    }
}

static void explain_token(struct lister *lister, const struct il_instruction *instruction)
{
    const struct metadata *metadata = lister->module->metadata;
    uint32_t token = (uint32_t)instruction->operand;
    if (instruction->opcode == IL_LDSTR) {
        buffer_string(&lister->line, " \"");
        text_append_utf16(&lister->line, metadata_user_string(metadata, token));
        buffer_string(&lister->line, "\"");
        return;
    }
    const char *name = token_table(token) == TABLE_FIELD
                           ? metadata_get_string(metadata, token, COLUMN_FIELD_NAME)
                           : metadata_method_name(metadata, token);
    if (!*name)
        name = metadata_type_name(metadata, token).name;
    if (*name)
        buffer_printf(&lister->line, " %s", name);
}

// The agent fills these operands in.
static void explain_mark(struct lister *lister, const struct il_mark *mark)
{
    static const char *const meanings[] = {
        [RELOCATE_COUNTER] = "+ counters",   [RELOCATE_HIT] = "+ counters",
        [RELOCATE_PLAN] = "+ plan",          [RELOCATE_COUNTERS] = "+ counters_of_thread",
        [RELOCATE_ENTER] = "+ enter",        [RELOCATE_LEAVE] = "+ leave",
        [RELOCATE_SIGNATURE] = "+ signature"};
    buffer_printf(&lister->line, " %s", meanings[mark->kind]);
}

// `encoded` is NULL for the original body.
static void list_body(struct lister *lister, const struct il_body *body,
                      const struct il_encoded *encoded)
{
    const struct portable_pdb *pdb = guest_module_pdb(lister->module, lister->listing->search);
    if (pdb)
        lister->points = portable_pdb_sequence_points(pdb, lister->plan->token);
    lister->has_point = pdb && sequence_points_next(&lister->points, &lister->next_point);
    buffer_string(&lister->line,
                  encoded ? "  after, with the original offset of each part:" : "  before:");
    end_line(lister);

    size_t entry = 0, mark = 0;
    for (uint32_t i = 0; i < il_count(body); i++) {
        const struct il_instruction *instruction = &body->instructions[i];
        if (!encoded) {
            list_points_through(lister, instruction->offset);
            buffer_string(&lister->line, "    ");
        } else if (entry < arrlenu(encoded->map) &&
                   encoded->map[entry].new_offset == instruction->offset) {
            list_points_through(lister, encoded->map[entry].old_offset);
            buffer_printf(&lister->line, "    IL_%04x -> ", encoded->map[entry++].old_offset);
        } else {
            buffer_printf(&lister->line, "%15s", "");
        }
        il_describe_instruction(&lister->line, body, i);
        if (encoded && mark < arrlenu(encoded->marks) &&
            (const uint8_t *)encoded->bytes.data + encoded->marks[mark].offset ==
                body->code.data + instruction->offset + 1)
            explain_mark(lister, &encoded->marks[mark++]);
        else if (il_opcodes[instruction->opcode].operand == OPERAND_TOKEN)
            explain_token(lister, instruction);
        end_line(lister);
    }
    array_each (clause, body->clauses) {
        buffer_string(&lister->line, "    ");
        il_describe_clause(&lister->line, body, clause);
        end_line(lister);
    }
}

void listing_add(struct il_listing *listing, const struct plan_builder *plan)
{
    struct lister lister = {listing, plan->module, plan};
    guest_module_method_name(plan->module, plan->token, &lister.line);
    struct il_body after = {0};
    if (name_patterns_match(listing->patterns, plan->module->name, buffer_text(&lister.line)) &&
        il_body_decode(buffer_span(&plan->encoded.bytes), &after, NULL)) {
        buffer_printf(&lister.line, " in %s, token 0x%08x", plan->module->name, plan->token);
        end_line(&lister);
        list_body(&lister, &plan->body, NULL);
        list_body(&lister, &after, &plan->encoded);
        end_line(&lister);
    }
    il_body_deinit(&after);
    source_deinit(&lister.source);
    buffer_deinit(&lister.line);
}
