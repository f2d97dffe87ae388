// A statement of several lines leaves those of a lambda or switch arm inside it to that code.
#pragma once

#include "recorder/instrument/statement.h"
#include "views/coverage/coverage.h"

int compare_point_starts(const void *left, const void *right);

// Appends the lines that the statement keeps. `others` holds every point of its class, by start.
void add_statement_lines(const struct source_text *text, const struct coverage_point *point,
                         const struct coverage_point *others, struct coverage_line **lines);
