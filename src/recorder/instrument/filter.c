#include "recorder/instrument/filter.h"

#include "base/buffer.h"
#include "base/pattern.h"

// Other coverage tools name types as metadata does: "Outer`1/Inner" for "Outer<T>.Inner".
static char *as_written_in_csharp(const char *name)
{
    struct buffer written = {0};
    buffer_string(&written, "");
    for (; *name; name++) {
        if (*name == '`') {
            buffer_string(&written, "<*>");
            name += strspn(name + 1, "0123456789");
        } else {
            buffer_append(&written, *name == '/' ? "." : name, 1);
        }
    }
    return written.data;
}

static bool add_pattern(struct name_pattern **patterns, const char *start, size_t length,
                        struct error *error)
{
    struct name_pattern pattern = {xasprintf("%.*s", (int)length, start)};
    const char *close = pattern.text[0] == '[' ? strchr(pattern.text, ']') : NULL;
    if (close)
        pattern.assembly = xasprintf("%.*s", (int)(close - pattern.text - 1), pattern.text + 1);
    pattern.name = as_written_in_csharp(!close ? pattern.text : close[1] ? close + 1 : "*");
    arrput(*patterns, pattern);
    if (length == 0 || (pattern.text[0] == '[' && (!close || !*pattern.assembly)))
        return error_set(error, "'%s' is not a pattern: write NAME or [ASSEMBLY]NAME",
                         pattern.text);
    return true;
}

bool name_patterns_add(struct name_pattern **patterns, const char *text, struct error *error)
{
    for (const char *next; text[0] == '[' && (next = strstr(text, ",[")); text = next + 1)
        if (!add_pattern(patterns, text, (size_t)(next - text), error))
            return false;
    return add_pattern(patterns, text, strlen(text), error);
}

void name_patterns_free(struct name_pattern *patterns)
{
    array_each (pattern, patterns) {
        free(pattern->text);
        free(pattern->assembly);
        free(pattern->name);
    }
    arrfree(patterns);
}

bool name_pattern_fits_assembly(const struct name_pattern *pattern, const char *assembly)
{
    return !pattern->assembly || pattern_matches(pattern->assembly, assembly);
}

bool name_pattern_names_assembly(const struct name_pattern *pattern)
{
    return pattern->assembly && pattern->assembly[strspn(pattern->assembly, "*?")];
}

// Parameter types count only for a pattern that has a parenthesis. After an assembly, a pattern is
// the whole name of a method or of a type around it; alone, it may be any part of a name.
static bool fits_name(const struct name_pattern *pattern, const char *method)
{
    if (strcmp(pattern->name, "*") == 0)
        return true;
    AUTO_BUFFER struct buffer name = {0};
    buffer_append(&name, method,
                  strchr(pattern->name, '(') ? strlen(method) : strcspn(method, "("));
    if (!pattern->assembly)
        return pattern_occurs(pattern->name, buffer_text(&name));
    while (!pattern_matches(pattern->name, buffer_text(&name))) {
        size_t end = name.size;
        while (end > 0 && name.data[--end] != '.' && name.data[end] != '<') {
        }
        if (end == 0)
            return false;
        buffer_truncate(&name, end);
    }
    return true;
}

bool name_pattern_match(struct name_pattern *pattern, const char *method)
{
    bool fits = fits_name(pattern, method);
    pattern->matched |= fits;
    return fits;
}

bool name_patterns_match(struct name_pattern *patterns, const char *assembly, const char *method)
{
    bool any = false;
    array_each (pattern, patterns)
        any |= name_pattern_fits_assembly(pattern, assembly) && name_pattern_match(pattern, method);
    return any;
}

bool name_patterns_match_assembly(struct name_pattern *patterns, const char *assembly)
{
    bool any = false;
    array_each (pattern, patterns)
        if (name_pattern_fits_assembly(pattern, assembly) && strcmp(pattern->name, "*") == 0)
            any = pattern->matched = true;
    return any;
}
