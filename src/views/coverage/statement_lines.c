#include "views/coverage/statement_lines.h"

#include "base/bisect.h"
#include "base/text.h"
#include "base/word_table.h"

enum {
    SHORTEST_CODE_AT_END = 3, // as in `).A`
    SHORTEST_LEAD_TO_ARM = sizeof "x switch { _ => " - 1
};

static uint64_t place_at(uint32_t line, uint64_t column)
{
    return (uint64_t)line << 16 | column;
}

static uint32_t line_of(uint64_t place)
{
    return (uint32_t)(place >> 16);
}

static struct code_span span_of_point(const struct coverage_point *point)
{
    return (struct code_span){place_at(point->start_line, point->start_column),
                              place_at(point->end_line, point->end_column), .file = point->file};
}

// A method comes before its first statement.
static int compare_spans(const void *left, const void *right)
{
    const struct code_span *a = left, *b = right;
    if (a->file != b->file)
        return compare_u64(a->file, b->file);
    return a->start != b->start ? compare_u64(a->start, b->start) : b->is_method - a->is_method;
}

// For the IL offset of each outcome, the start of the last statement that its decision leads to.
static struct word_table find_last_arms(const struct coverage_method *method)
{
    struct word_table starts CLEANUP(word_table_deinit) = {0}, last_arms = {0};
    array_each (point, method->points)
        word_table_put(&starts, point->il_offset, max_u64(span_of_point(point).start, 1));
    uint64_t last = 1;
    for (size_t i = arrlenu(method->branches); i-- > 0;) {
        const struct coverage_branch *branch = &method->branches[i];
        last = max_u64(last, word_table_get(&starts, branch->target_offset));
        word_table_put(&last_arms, branch->target_offset, last);
        last = branch->way ? last : 1;
    }
    return last_arms;
}

struct code_span *code_spans_of(const struct coverage_class *type)
{
    struct code_span *spans = NULL;
    array_each (method, type->methods) {
        struct code_span whole = span_of_point(method->points);
        whole.is_method = true;
        whole.has_unseen_start = method->points->il_offset > 0;
        struct word_table last_arms CLEANUP(word_table_deinit) = find_last_arms(method);
        array_each (point, method->points) {
            struct code_span span = span_of_point(point);
            span.last_arm = word_table_get(&last_arms, point->il_offset);
            arrput(spans, span);
            whole.has_unseen_start &= !point->hits;
            if (span.file == whole.file) {
                whole.start = min_u64(whole.start, span.start);
                whole.end = max_u64(whole.end, span.end);
            }
        }
        arrput(spans, whole);
    }
    array_sort(spans, compare_spans);
    return spans;
}

static const char *text_at(const struct source_text *text, uint64_t place)
{
    return find_place(text, line_of(place), (uint16_t)place);
}

// The inverse of text_at.
static uint64_t place_of(const struct source_text *text, const char *to)
{
    size_t offset = (size_t)(to - text->text);
    size_t line = bisect(i, arrlenu(text->line_starts), text->line_starts[i] <= offset);
    uint64_t column = 1;
    for (const char *at = text->text + text->line_starts[line - 1]; at < to; at++)
        column += ((*at & 0xc0) != 0x80) + ((unsigned char)*at >= 0xf0);
    return place_at((uint32_t)line, min_u64(column, UINT16_MAX));
}

static const char *skip_blanks(const char *at)
{
    while (text_starts_with(at += strspn(at, " \t\n"), "//"))
        at += strcspn(at, "\n");
    return at;
}

// In a release build, a lambda's braces start no statement, and nor may a `try` or `switch` in
// them.
static void widen_to_braces(const struct source_text *text, uint64_t from, uint64_t limit,
                            struct code_span *lambda)
{
    const char *first = text_at(text, from), *start = text_at(text, lambda->start), *at = start;
    while (at > first && !text_starts_with(at, "=>"))
        at--;
    if (!text_starts_with(at, "=>") || *(at = skip_blanks(at + 2)) != '{' || at >= start)
        return;
    lambda->start = place_of(text, at);
    const char *end = text_at(text, lambda->end);
    for (at = end; *(at = skip_blanks(at)) == '}';)
        end = ++at;
    lambda->end = min_u64(place_of(text, end), limit);
}

// Also the name of an argument before it.
static const char *skip_lambda_head(const char *start)
{
    static const char *const keywords[] = {"delegate", "Function", "Sub"};
    const char *at = start;
    bool has_keyword = false;
    for (; is_word_byte(*at) || *at == ' ' || *at == ':'; at++)
        for (size_t i = 0; i < COUNT_OF(keywords) && (at == start || at[-1] == ' '); i++)
            has_keyword |=
                text_starts_with(at, keywords[i]) && !is_word_byte(at[strlen(keywords[i])]);
    if (*at == '(' && (at == start || at[-1] == ' ' || has_keyword))
        at += strcspn(at, ")\n");
    at += strspn(at, ") ");
    return text_starts_with(at, "=>") ? at + 2 : has_keyword ? at : start;
}

// Whether there is more in a part of a line than punctuation and the head of a lambda.
static bool has_code(const struct source_text *text, const char *at, const char *end)
{
    static const char punctuation[] = " \t)]{},;_";
    at = skip_lambda_head(at + strspn(at, punctuation));
    at += strspn(at, punctuation);
    return at < end && !text_starts_with(at, "//") && !text_starts_with(at, "/*") &&
           (*at != '\'' || text->language != LANGUAGE_BASIC);
}

// A stretch of the statement's own text, and the inner code on either side of it, if any.
struct gap {
    uint64_t from, to;
    const struct code_span *before, *after;
    uint64_t last_arm; // the furthest that inner code before it has
};

enum claim {
    CLAIM_NONE,
    CLAIM_DOUBTFUL,
    CLAIM_OWN
};

// `part` lies in one line. Inner code that is no method is a switch arm, and has its pattern too.
static enum claim claim_by_text(const struct source_text *text, struct gap part)
{
    const char *at = text_at(text, part.from), *end = text_at(text, part.to);
    if (part.after && !part.after->is_method) {
        while (at < end && !text_starts_with(at, "switch"))
            at++;
        return at < end ? CLAIM_OWN : CLAIM_NONE;
    }
    if (part.before && !part.before->is_method && at[strspn(at, " \t,)")] != '}')
        return CLAIM_NONE;
    return has_code(text, at, end) ? CLAIM_OWN : CLAIM_NONE;
}

// Only a switch's first arm can have code before it, and only its last arm code after it. No line
// is taken to start left of the statement, or of a `};` that ends it.
static enum claim claim_by_columns(const struct coverage_point *point, struct gap gap,
                                   struct gap part)
{
    uint64_t end = span_of_point(point).end;
    if (part.to == end && part.to - part.from < SHORTEST_CODE_AT_END)
        return CLAIM_NONE;
    if ((part.before && part.before->is_method) || (part.after && part.after->is_method))
        return CLAIM_DOUBTFUL;
    if (gap.to <= gap.last_arm)
        return CLAIM_NONE;
    if (!part.before) {
        uint64_t margin = min_u64(point->start_column, point->end_column - strlen("};"));
        return (uint16_t)part.to < margin + SHORTEST_LEAD_TO_ARM ? CLAIM_NONE : CLAIM_DOUBTFUL;
    }
    return CLAIM_DOUBTFUL;
}

// `text` is NULL if it is not available.
static enum claim claim_on(const struct source_text *text, bool is_fsharp,
                           const struct coverage_point *point, struct gap gap, uint32_t line)
{
    struct gap part = {
        max_u64(gap.from, place_at(line, 1)), min_u64(gap.to, place_at(line, UINT16_MAX)),
        line == line_of(gap.from) ? gap.before : NULL, line == line_of(gap.to) ? gap.after : NULL};
    if (line == point->start_line)
        return CLAIM_OWN;
    if (!part.before && !part.after)
        return !text && gap.after && gap.after->has_unseen_start ? CLAIM_DOUBTFUL : CLAIM_OWN;
    // In F#, what is beside inner code is a pattern, a keyword, or a statement of its own.
    if (is_fsharp)
        return CLAIM_NONE;
    return text ? claim_by_text(text, part) : claim_by_columns(point, gap, part);
}

void add_statement_lines(const struct source_text *text, const struct coverage_point *point,
                         const struct code_span *spans, struct coverage_line **lines,
                         struct coverage_line **doubts)
{
    if (point->start_line == point->end_line) {
        arrput(*lines, ((struct coverage_line){point->file, point->start_line, point->hits}));
        return;
    }
    bool is_fsharp = text->language == LANGUAGE_FSHARP;
    if (!point->start_line || point->end_line > arrlenu(text->line_starts))
        text = NULL;
    struct code_span whole = span_of_point(point), before, after;
    size_t next = bisect(i, arrlenu(spans), compare_spans(&spans[i], &whole) <= 0);
    for (struct gap gap = {whole.start};;
         gap = (struct gap){before.end, .before = &before,
                                        .last_arm = max_u64(gap.last_arm, before.last_arm)}) {
        for (; !gap.after && next < arrlenu(spans) && spans[next].file == whole.file &&
               spans[next].start < whole.end;
             next++)
            if (spans[next].start >= gap.from && spans[next].start <= spans[next].end &&
                spans[next].end <= whole.end) {
                after = spans[next];
                gap.after = &after;
            }
        if (gap.after && after.is_method && text && text->language == LANGUAGE_CSHARP)
            widen_to_braces(text, gap.from, whole.end, &after);
        gap.to = gap.after ? after.start : whole.end;
        for (uint32_t line = line_of(gap.from); line <= line_of(gap.to); line++) {
            struct coverage_line row = {point->file, line, point->hits};
            enum claim claim = claim_on(text, is_fsharp, point, gap, line);
            if (claim == CLAIM_DOUBTFUL && point->hits)
                arrput(*doubts, row);
            else if (claim != CLAIM_NONE)
                arrput(*lines, row);
        }
        if (!gap.after)
            break;
        before = after;
    }
}
