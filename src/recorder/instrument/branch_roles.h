// Tells, for each conditional branch of a method, whether somebody wrote it and as part of what.
#pragma once

#include "recorder/instrument/source_method.h"
#include "recorder/instrument/statement.h"

enum branch_role {
    ROLE_NONE,      // no branch, or one that nobody wrote
    ROLE_CONDITION, // a decision by itself, or one test of a pattern after `is`
    ROLE_DISPATCH,  // one of the tests that pick a switch's section
    ROLE_TAKEN      // for the caller: part of the decision in hand
};

struct branch_roles {
    const struct source_method *method;
    const struct source_text *texts; // by document
    struct statement *statements;    // by point; read when first needed
    uint8_t *of;                     // by instruction
};

// The method must have a visible point.
void branch_roles_init(struct branch_roles *roles, const struct source_method *method,
                       const struct source_text *texts);
void branch_roles_deinit(struct branch_roles *roles);

const struct statement *statement_at(struct branch_roles *roles, int32_t point);

enum source_language language_of(const struct branch_roles *roles);
// LANGUAGE_OTHER when the method's text is not available.
enum source_language readable_language(const struct branch_roles *roles);
