#include "recorder/instrument/fsharp_inline.h"

#include "base/bisect.h"
#include "base/table.h"
#include "base/text.h"

// Each of these gives what follows the thing that starts at `at`.

static const char *skip_past(const char *at, const char *closer)
{
    const char *end = strstr(at, closer);
    return end ? end + strlen(closer) : at + strlen(at);
}

static const char *skip_string(const char *at, bool has_escapes)
{
    if (text_starts_with(at, "\"\"\"") && has_escapes)
        return skip_past(at + 3, "\"\"\"");
    for (at++; *at && (*at != '"' || (!has_escapes && at[1] == '"')); at++)
        at += *at == (has_escapes ? '\\' : '"') && at[1];
    return at + (*at != 0);
}

static bool opens_comment(const char *at)
{
    return text_starts_with(at, "(*") && at[2] != ')';
}

static const char *skip_comment(const char *at)
{
    size_t depth = 0;
    do {
        bool opens = opens_comment(at), closes = text_starts_with(at, "*)");
        depth += (size_t)(opens - closes);
        at += text_starts_with(at, "(*)") ? 3 : opens || closes ? 2 : 1;
    } while (depth && *at);
    return at;
}

static const char *skip_token(const char *at)
{
    if (text_starts_with(at, "@\"") || text_starts_with(at, "@$\""))
        return skip_string(strchr(at, '"'), false);
    if (*at == '"')
        return skip_string(at, true);
    if (text_starts_with(at, "``"))
        return skip_past(at + 2, "``");
    if (text_starts_with(at, "'\"'") || text_starts_with(at, "'\\\"'"))
        return strchr(at + 1, '\'') + 1;
    const char *end = at + 1;
    while (*at != '@' && is_word_byte(*at) && ((is_word_byte(*end) && *end != '@') || *end == '\''))
        end++;
    return end;
}

// Blanks, comments, and directives such as `#if`.
static const char *skip_space(const char *text, const char *at)
{
    for (;;) {
        size_t blanks = strspn(at, " \t\n");
        bool starts_line = at == text || memchr(at, '\n', blanks);
        at += blanks;
        if (opens_comment(at))
            at = skip_comment(at);
        else if (text_starts_with(at, "//") || (*at == '#' && starts_line))
            at += strcspn(at, "\n");
        else
            return at;
    }
}

static uint32_t line_of(const struct source_text *source, const char *at)
{
    size_t offset = (size_t)(at - source->text);
    return (uint32_t)bisect(i, arrlenu(source->line_starts), source->line_starts[i] <= offset);
}

// A declaration lasts until a line is indented no deeper than its own, unless that line closes a
// bracket or is an arm of a `function`.
struct line_span *fsharp_inline_declarations(const struct source_text *source)
{
    struct line_span *found = NULL;
    if (!source->text || source->language != LANGUAGE_FSHARP)
        return NULL;
    bool is_open = false;
    uint32_t line = 0; // where the last token ended
    size_t indent = 0, declaration_indent = 0;
    for (const char *at = source->text, *end; *(at = skip_space(source->text, at)); at = end) {
        end = skip_token(at);
        bool is_inline = span_equal(span_of(at, (size_t)(end - at)), span_of_string("inline"));
        uint32_t start = line_of(source, at);
        if (start != line && !is_inline) {
            indent = (size_t)(at - source->text) - source->line_starts[start - 1];
            is_open &= indent > declaration_indent || strchr(")]}|", *at);
        }
        line = line_of(source, end - 1);
        if (is_inline && !is_open) {
            arrput(found, (struct line_span){start});
            declaration_indent = indent;
            is_open = true;
        }
        if (is_open)
            arrlast(found).last = line;
    }
    return found;
}
