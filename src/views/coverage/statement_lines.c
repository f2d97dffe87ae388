#include "views/coverage/statement_lines.h"

#include "base/bisect.h"
#include "base/text.h"

static uint64_t start_of(const struct coverage_point *point)
{
    return (uint64_t)point->start_line << 16 | point->start_column;
}

static uint64_t end_of(const struct coverage_point *point)
{
    return (uint64_t)point->end_line << 16 | point->end_column;
}

int compare_point_starts(const void *left, const void *right)
{
    const struct coverage_point *a = left, *b = right;
    return a->file != b->file ? compare_u64(a->file, b->file)
                              : compare_u64(start_of(a), start_of(b));
}

static const char *skip_lambda_head(const char *start)
{
    const char *at = start;
    while (is_word_byte(*at) || *at == ' ')
        at++;
    if (*at == '(' && (at == start || at[-1] == ' '))
        at += strcspn(at, ")\n");
    at += strspn(at, ") ");
    return text_starts_with(at, "=>") ? at + 2 : start;
}

// Whether there is more between two places of a line than punctuation and the head of a lambda.
static bool has_code(const struct source_text *text, uint64_t from, uint64_t to)
{
    static const char punctuation[] = " \t)]{},;";
    if (from >= to)
        return false;
    uint32_t line = (uint32_t)(from >> 16);
    if (line > arrlenu(text->line_starts))
        return true;
    const char *at = find_place(text, line, (uint16_t)from);
    at = skip_lambda_head(at + strspn(at, punctuation));
    at += strspn(at, punctuation);
    return at < find_place(text, line, (uint16_t)to) && !text_starts_with(at, "//");
}

void add_statement_lines(const struct source_text *text, const struct coverage_point *point,
                         const struct coverage_point *others, struct coverage_line **lines)
{
    size_t next = point->start_line == point->end_line
                      ? arrlenu(others)
                      : bisect(i, arrlenu(others), compare_point_starts(&others[i], point) <= 0);
    // Like coverlet, it gives up every line of what lies between its first line and its last. In F#
    // that goes for the last too, since a closing bracket seldom has a line to itself.
    uint32_t first_kept = point->end_line + (text->language == LANGUAGE_FSHARP), given_up = 0;
    // Any other line goes only if it has no code there.
    uint64_t inner_end = 0;
    for (uint32_t line = point->start_line; line <= point->end_line; line++) {
        uint64_t line_start = (uint64_t)line << 16 | 1, line_end = line_start | UINT16_MAX;
        bool is_needed = line == point->start_line;
        for (; next < arrlenu(others) && others[next].file == point->file &&
               others[next].start_line <= line;
             next++) {
            const struct coverage_point *inner = &others[next];
            if (inner->start_line > point->start_line && inner->end_line < first_kept)
                given_up = (uint32_t)max_u64(given_up, inner->end_line);
            if (end_of(inner) > end_of(point))
                continue;
            is_needed =
                is_needed || has_code(text, max_u64(line_start, inner_end), start_of(inner));
            inner_end = max_u64(inner_end, end_of(inner));
        }
        if (line > given_up && (is_needed || inner_end <= line_start ||
                                has_code(text, inner_end, min_u64(line_end, end_of(point)))))
            arrput(*lines, ((struct coverage_line){point->file, line, point->hits}));
    }
}
