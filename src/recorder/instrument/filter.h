// The --include, --exclude and --show-il patterns: "Name", or "[Assembly]Name".
#pragma once

#include "base/table.h"

struct name_pattern {
    char *text;     // as it was typed
    char *assembly; // NULL when the pattern names none
    char *name;
    bool matched;
};

// Appends to an stb_ds array. `text` may list several bracketed patterns, with commas between.
bool name_patterns_add(struct name_pattern **patterns, const char *text, struct error *error);
void name_patterns_free(struct name_pattern *patterns);

bool name_pattern_fits_assembly(const struct name_pattern *pattern, const char *assembly);
// Whether the pattern spells out at least a part of an assembly's name.
bool name_pattern_names_assembly(const struct name_pattern *pattern);

// Whether the part after the assembly fits a name such as "Shop.Cart.Total(int)". Marks it if so.
bool name_pattern_match(struct name_pattern *pattern, const char *method);
// Whether any pattern fits both the assembly and the method. Marks each that does.
bool name_patterns_match(struct name_pattern *patterns, const char *assembly, const char *method);
// The same for patterns that fit all of an assembly.
bool name_patterns_match_assembly(struct name_pattern *patterns, const char *assembly);
