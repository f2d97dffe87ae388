// What the text of a statement says about its branches.
#pragma once

#include "formats/portable_pdb.h"

enum source_language {
    LANGUAGE_OTHER,
    LANGUAGE_CSHARP,
    LANGUAGE_FSHARP,
    LANGUAGE_BASIC
};

// A source file whose lines can be found. A zeroed one stands for text that is not available.
struct source_text {
    const char *text;
    uint32_t *line_starts; // stb_ds array
    enum source_language language;
};

// Borrows `text`, which may be NULL. Text in another language counts as not available.
void source_text_init(struct source_text *source, const char *path, const char *text);
void source_text_deinit(struct source_text *source);

// The line must be one of the text. Columns count UTF-16 units, and stop at the end of the line.
const char *find_place(const struct source_text *source, uint32_t line, uint32_t column);

bool is_word_byte(char byte);

enum statement_kind {
    STATEMENT_UNKNOWN,   // there is no text
    STATEMENT_PLAIN,     // none of its expressions branches
    STATEMENT_BRANCHING, // it has ?:, ?., ??, &&, || or a pattern
    STATEMENT_SWITCH
};

enum {
    MAX_IS_PATTERNS = 16
};

struct statement {
    enum statement_kind kind;
    bool picks_section;       // it starts a `match` or a `Select Case`, or is a C# guard
    uint32_t lines_to_lambda; // in F#: those up to its first `fun` or `function`, or 0
    bool is_guard;            // a `when` clause, or in F# an operand of one
    bool is_later_operand;    // in F#: it follows `&&` or `||`
    bool is_stage;            // in F#: it follows `|>`
    bool is_tested;           // in F#: it is a condition that a branch is sure to follow
    bool defaults_to_empty;   // it has `?? ""`
    bool unwraps_nullable;    // it calls GetValueOrDefault, as the code of a nullable operator does
    // The rest is for C#, and leaves out what lies in a lambda or in an arm of a switch.
    bool tests_null;    // it may ask whether something is null
    uint32_t operators; // ?:, ?., ??, && and ||
    uint32_t pattern_count;
    uint32_t operators_before[MAX_IS_PATTERNS]; // each `is` that may make several tests
};

struct statement statement_read(const struct source_text *source,
                                const struct sequence_point *point);
