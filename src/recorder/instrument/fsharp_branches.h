// The F# compiler hides some branches that were written, and shows some that it added or inlined.
#pragma once

#include "recorder/instrument/branch_roles.h"

// Corrects the roles that the rules for all languages have given.
void fsharp_settle_roles(struct branch_roles *roles);
