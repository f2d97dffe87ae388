// Shares out the lines of a statement that holds lambdas or switch arms. It has its first line,
// those that they do not touch, and those on which it has code beside theirs.
#pragma once

#include "recorder/instrument/statement.h"
#include "views/coverage/coverage.h"

// The text of a statement, or of all the statements of a method.
struct code_span {
    uint64_t start, end; // a line, shifted left by 16, and a column
    uint64_t last_arm;   // for a switch arm or its guard: the start of the last of that switch
    uint32_t file;
    bool is_method;
    bool has_unseen_start; // a method that never ran, and has code before its first statement
};

// An stb_ds array for add_statement_lines.
struct code_span *code_spans_of(const struct coverage_class *type);

// Appends the lines that the statement has. Those that only the missing text could tell go to
// `doubts`, if it ran.
void add_statement_lines(const struct source_text *text, const struct coverage_point *point,
                         const struct code_span *spans, struct coverage_line **lines,
                         struct coverage_line **doubts);
