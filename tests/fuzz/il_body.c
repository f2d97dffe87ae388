// Whatever decodes must survive the rewriter, the search for decisions and the disassembler.
#include "il/disassemble.h"
#include "recorder/instrument/decisions.h"
#include "support/fuzz.h"
#include "support/il_check.h"

// The bytes of the code double as the choice of where sequence points are, and of what they say.
static void find_decisions(const struct il_body *body)
{
    static const struct metadata no_metadata;
    static const char *const paths[] = {"a.cs", "a.fs", "a.vb", "a.il"};
    static const char statements[] =
        "if (a is A or B && b is { C: 1 } || c?.D is [1])\n"
        "x = a switch { _ => b + c,\nwhen a is B ? c : d\n"
        "match a with\nSelect Case a\nf(a is B, $\"c\", d => e ?? 'f')";
    struct source_text text CLEANUP(source_text_deinit);
    source_text_init(&text, paths[body->max_stack % COUNT_OF(paths)], statements);
    AUTO_ARRAY struct sequence_point *points = NULL;
    for (uint32_t offset = 0; offset < body->code.size;
         offset += 1 + body->code.data[offset] % 31) {
        uint8_t byte = body->code.data[offset];
        arrput(points, ((struct sequence_point){offset, .start_line = 1 + byte % 6,
                                                .end_line = 1 + byte % 6 + (byte >> 7),
                                                .start_column = 1 + (byte & 16), .end_column = 60,
                                                .hidden = byte & 8}));
    }
    struct source_method method CLEANUP(source_method_deinit) = {0};
    source_method_read(&method, &no_metadata, body, points, body->init_locals, body->max_stack & 2,
                       body->max_stack & 1);
    AUTO_ARRAY struct decision_edge *edges = NULL;
    decisions_find(&method, &text, &edges);
    array_each (edge, edges)
        if (edge->point >= arrlenu(method.points) || edge->outcome >= il_count(body) ||
            il_flow(body, edge->branch) != FLOW_CONDITION)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct il_body body CLEANUP(il_body_deinit) = {0};
    if (!il_body_decode(span_of(data, size), &body, NULL))
        return 0;
    if (il_check(&body))
        abort();
    find_decisions(&body);
    AUTO_BUFFER struct buffer text = {0};
    for (uint32_t i = 0; i < il_count(&body); i++)
        il_describe_instruction(&text, &body, i);
    array_each (clause, body.clauses)
        il_describe_clause(&text, &body, clause);
    return 0;
}
