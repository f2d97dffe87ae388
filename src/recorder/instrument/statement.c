#include "recorder/instrument/statement.h"

#include "base/pattern.h"
#include "base/table.h"
#include "base/text.h"
#include <ctype.h>

void source_text_init(struct source_text *source, const char *path, const char *text)
{
    *source = (struct source_text){0};
    if (pattern_matches("*.fs", path) || pattern_matches("*.fsx", path))
        source->language = LANGUAGE_FSHARP;
    else if (pattern_matches("*.vb", path))
        source->language = LANGUAGE_BASIC;
    else if (pattern_matches("*.cs", path))
        source->language = LANGUAGE_CSHARP;
    if (!text || source->language == LANGUAGE_OTHER)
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

const char *find_place(const struct source_text *source, uint32_t line, uint32_t column)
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

bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '@' || (byte & 0x80);
}

static bool is_basic_word(struct span word, const char *keyword)
{
    size_t same = 0;
    while (same < word.size && tolower(word.data[same]) == tolower(keyword[same]))
        same++;
    return same == word.size && !keyword[same];
}

static bool is_basic_keyword(struct span word)
{
    static const char *const keywords[] = {"If", "ElseIf", "AndAlso", "OrElse", "While", "Until",
                                           "Do", "Loop",   "For",     "Next",   "Case",  "When"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (is_basic_word(word, keywords[i]))
            return true;
    return false;
}

static enum statement_kind word_kind(const struct source_text *source, struct span word)
{
    if (source->language == LANGUAGE_BASIC && is_basic_word(word, "Select"))
        return STATEMENT_SWITCH;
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

// `at` follows the word `is`.
static bool is_bare_null_test(const char *at)
{
    at += text_starts_with(at, " not") ? strlen(" not") : 0;
    if (!text_starts_with(at, " null"))
        return false;
    at += strlen(" null");
    return !is_word_byte(at[strspn(at, " \t\n")]);
}

struct reader {
    const struct source_text *source;
    const char *start, *at, *end;
    // Once a string may hold code, quotes are no longer told apart. Visual Basic's never are.
    bool interpolates;
    uint32_t depth;       // of brackets
    uint32_t arrow_depth; // that of the `=>` whose code is being read, plus 1; else 0
    struct statement statement;
};

static uint32_t count_lines(const char *start, const char *end)
{
    uint32_t count = 1;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

static void read_word(struct reader *reader, const char *token)
{
    struct statement *statement = &reader->statement;
    while (reader->at < reader->end && is_word_byte(*reader->at))
        reader->at++;
    struct span word = span_of(token, (size_t)(reader->at - token));
    enum statement_kind kind = word_kind(reader->source, word);
    statement->kind = kind > statement->kind ? kind : statement->kind;
    statement->picks_section |= token == reader->start && kind == STATEMENT_SWITCH;
    reader->interpolates |= span_equal(word, span_of_string("@"));
    if (reader->source->language == LANGUAGE_FSHARP && !statement->lines_to_lambda &&
        (span_equal(word, span_of_string("fun")) || span_equal(word, span_of_string("function"))))
        statement->lines_to_lambda = count_lines(reader->start, token);
    statement->unwraps_nullable |= span_equal(word, span_of_string("GetValueOrDefault"));
    if (reader->source->language != LANGUAGE_CSHARP || reader->arrow_depth)
        return;
    if (token == reader->start && span_equal(word, span_of_string("when")))
        statement->is_guard = statement->picks_section = true;
    bool is_pattern = span_equal(word, span_of_string("is"));
    statement->tests_null |= is_pattern || span_equal(word, span_of_string("null")) ||
                             span_equal(word, span_of_string("HasValue"));
    if (is_pattern && !is_bare_null_test(reader->at) && statement->pattern_count < MAX_IS_PATTERNS)
        statement->operators_before[statement->pattern_count++] = statement->operators;
}

static void read_punctuation(struct reader *reader, const char *token)
{
    if (((*token == '&' || *token == '|') && token[1] == *token) ||
        (*token == '?' && reader->source->language != LANGUAGE_FSHARP &&
         is_question_operator(token, reader->start))) {
        reader->statement.kind =
            (enum statement_kind)max_u64(reader->statement.kind, STATEMENT_BRANCHING);
        reader->statement.operators += !reader->arrow_depth;
        reader->statement.tests_null |= *token == '?' && token[1] && strchr(".?[", token[1]);
        reader->statement.defaults_to_empty |= text_starts_with(token, "?? \"\"");
        reader->at += token[1] == *token;
    } else if (text_starts_with(token, "=>") && !reader->arrow_depth) {
        reader->arrow_depth = reader->depth + 1;
    } else if (strchr("([{", *token)) {
        reader->depth++;
    } else if (strchr(")]},", *token)) {
        if (reader->arrow_depth > reader->depth)
            reader->arrow_depth = 0;
        reader->depth -= *token != ',' && reader->depth;
    }
}

static bool starts_with_any(const char *at, const char *const *marks)
{
    while (*marks && !text_starts_with(at, *marks))
        marks++;
    return *marks;
}

static bool follows(const struct reader *reader, const char *mark)
{
    const char *text = reader->source->text, *before = reader->start;
    while (before > text && strchr(" \t\n(", before[-1]))
        before--;
    size_t size = strlen(mark);
    return (size_t)(before - text) >= size && text_starts_with(before - size, mark) &&
           (!is_word_byte(*mark) || before - size == text || !is_word_byte(*(before - size - 1)));
}

// In F#, a condition, a guard or an operand of `&&` and `||` may be a statement of its own.
static void read_fsharp_surroundings(struct reader *reader)
{
    static const char *const starts[] = {"if ", "elif ", "while ", "in ", NULL};
    static const char *const ends[] = {"&&", "||", "then ", "then\n", NULL};
    struct statement *statement = &reader->statement;
    const char *after = reader->end + strspn(reader->end, " \t\n)");
    statement->is_guard = follows(reader, "when");
    statement->is_later_operand = follows(reader, "&&") || follows(reader, "||");
    statement->is_stage = follows(reader, "|>");
    statement->is_tested = starts_with_any(reader->start, starts) || starts_with_any(after, ends);
    if (statement->is_tested || statement->is_guard || statement->is_later_operand ||
        follows(reader, "if") || follows(reader, "elif") || follows(reader, "while")) {
        statement->kind = STATEMENT_BRANCHING;
        statement->is_tested |= text_starts_with(after, "do") && !is_word_byte(after[2]);
    }
    // So may the subject of a `match`.
    if (follows(reader, "match") && text_starts_with(after, "with")) {
        statement->kind = STATEMENT_SWITCH;
        statement->picks_section = true;
    }
}

struct statement statement_read(const struct source_text *source,
                                const struct sequence_point *point)
{
    if (!source->text || point->start_line == 0 || point->start_line > point->end_line ||
        point->end_line > arrlenu(source->line_starts))
        return (struct statement){STATEMENT_UNKNOWN};
    const char *start = find_place(source, point->start_line, point->start_column);
    struct reader reader = {source,
                            start,
                            start,
                            find_place(source, point->end_line, point->end_column),
                            source->language == LANGUAGE_BASIC,
                            .statement = {STATEMENT_PLAIN}};
    if (source->language == LANGUAGE_FSHARP)
        read_fsharp_surroundings(&reader);
    while (reader.at < reader.end) {
        const char *token = reader.at++;
        bool is_quote = *token == '"' || (*token == '\'' && source->language == LANGUAGE_CSHARP);
        if (is_word_byte(*token))
            read_word(&reader, token);
        else if (*token == '$')
            reader.interpolates = true;
        else if (is_quote && !reader.interpolates)
            reader.at = skip_literal(token, reader.end);
        else if (text_starts_with(token, "//") && !reader.interpolates)
            reader.at += strcspn(reader.at, "\n");
        else if (*token != ' ')
            read_punctuation(&reader, token);
    }
    return reader.statement;
}
