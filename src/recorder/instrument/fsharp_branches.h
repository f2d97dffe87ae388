// The F# compiler hides some branches that were written, and shows some that it added or inlined.
#pragma once

#include "recorder/instrument/branch_roles.h"

// A condition may hold statements, such as the stages of a pipeline or the loop of a list, and
// starts no point where it carries on after them. This gives that code back to it.
void fsharp_resume_conditions(struct source_method *method, const struct source_text *texts);

// Corrects the roles that the rules for all languages have given.
void fsharp_settle_roles(struct branch_roles *roles);
