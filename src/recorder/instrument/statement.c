#include "recorder/instrument/statement.h"

#include "base/pattern.h"
#include "base/table.h"
#include <ctype.h>
#include <stdio.h>

void source_text_init(struct source_text *source, const char *path, const char *text)
{
    *source = (struct source_text){0};
    if (pattern_matches("*.fs", path))
        source->language = LANGUAGE_FSHARP;
    else if (pattern_matches("*.vb", path))
        source->language = LANGUAGE_BASIC;
    else if (!pattern_matches("*.cs", path))
        return;
    source->text = text;
    arrput(source->line_starts, 0);
    for (const char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n'))
        arrput(source->line_starts, (uint32_t)(end + 1 - text));
}

void source_text_deinit(struct source_text *source)
{
    arrfree(source->line_starts);
}

// Columns count UTF-16 units.
static const char *find_place(const struct source_text *source, uint32_t line, uint32_t column)
{
    const unsigned char *at = (const unsigned char *)source->text + source->line_starts[line - 1];
    for (uint32_t passed = 1; passed < column && *at && *at != '\n';) {
        passed += *at >= 0xf0 ? 2 : 1;
        do
            at++;
        while ((*at & 0xc0) == 0x80);
    }
    return (const char *)at;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '@' || (byte & 0x80);
}

static bool is_basic_keyword(struct span word)
{
    static const char *const keywords[] = {"If",     "ElseIf", "AndAlso", "OrElse", "While",
                                           "Until",  "Do",     "Loop",    "For",    "Next",
                                           "Select", "Case",   "When"};
    char text[sizeof "AndAlso" + 1];
    snprintf(text, sizeof text, "%.*s", (int)word.size, (const char *)word.data);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (pattern_matches(keywords[i], text)) // in any letter case
            return true;
    return false;
}

static enum statement_kind word_kind(const struct source_text *source, struct span word)
{
    if (source->language == LANGUAGE_BASIC)
        return is_basic_keyword(word) ? STATEMENT_BRANCHING : STATEMENT_PLAIN;
    static const struct {
        const char *word;
        bool is_fsharp;
        enum statement_kind kind;
    } keywords[] = {
        {"switch", false, STATEMENT_SWITCH},  {"is", false, STATEMENT_BRANCHING},
        {"when", false, STATEMENT_BRANCHING}, {"match", true, STATEMENT_SWITCH},
        {"function", true, STATEMENT_SWITCH}, {"with", true, STATEMENT_SWITCH},
        {"if", true, STATEMENT_BRANCHING},    {"elif", true, STATEMENT_BRANCHING},
        {"when", true, STATEMENT_BRANCHING},  {"while", true, STATEMENT_BRANCHING},
        {"for", true, STATEMENT_BRANCHING},   {"in", true, STATEMENT_BRANCHING},
        {"to", true, STATEMENT_BRANCHING},    {"downto", true, STATEMENT_BRANCHING},
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (keywords[i].is_fsharp == (source->language == LANGUAGE_FSHARP) &&
            span_equal(word, span_of_string(keywords[i].word)))
            return keywords[i].kind;
    return STATEMENT_PLAIN;
}

// A literal that does not end on its line is read as code from there, which at worst keeps a
// branch.
static const char *skip_literal(const char *at, const char *end)
{
    char quote = *at++;
    for (; at < end && *at != quote && *at != '\n'; at++)
        at += *at == '\\';
    return at + 1;
}

// Tells the operators from the mark of a nullable type, as in `int? x` or `List<int?>`.
static bool is_question_operator(const char *at, const char *start)
{
    return at == start || isspace((unsigned char)at[-1]) || !strchr(" >),]", at[1]) ||
           at[-1] == ')';
}

enum statement_kind statement_kind(const struct source_text *source,
                                   const struct sequence_point *point)
{
    if (!source->text || point->start_line == 0 || point->start_line > point->end_line ||
        point->end_line > arrlenu(source->line_starts))
        return STATEMENT_UNKNOWN;
    const char *start = find_place(source, point->start_line, point->start_column);
    const char *end = find_place(source, point->end_line, point->end_column);
    enum statement_kind kind = STATEMENT_PLAIN;
    // Once a string may hold code, quotes are no longer told apart. Visual Basic's never are.
    bool interpolates = source->language == LANGUAGE_BASIC;
    for (const char *at = start; at < end;) {
        const char *token = at++;
        if (is_word_byte(*token)) {
            while (at < end && is_word_byte(*at))
                at++;
            enum statement_kind found = word_kind(source, span_of(token, (size_t)(at - token)));
            kind = found > kind ? found : kind;
            interpolates |= *token == '@' && at == token + 1;
        } else if (*token == '$') {
            interpolates = true;
        } else if ((*token == '"' || (*token == '\'' && source->language == LANGUAGE_CSHARP)) &&
                   !interpolates) {
            at = skip_literal(token, end);
        } else if (*token == '/' && *at == '/' && !interpolates) {
            at += strcspn(at, "\n");
        } else if (((*token == '&' || *token == '|') && *at == *token) ||
                   (*token == '?' && is_question_operator(token, start))) {
            kind = kind > STATEMENT_BRANCHING ? kind : STATEMENT_BRANCHING;
        }
    }
    return kind;
}
