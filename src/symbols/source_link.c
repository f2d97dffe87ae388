#include "symbols/source_link.h"

#include "base/cursor.h"
#include <ctype.h>
#include <jansson.h>

void url_append_path(struct buffer *url, const char *path)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (*at == '\\')
            buffer_string(url, "/");
        else if (isalnum(*at) || strchr("/-._~", *at))
            buffer_u8(url, *at);
        else
            buffer_printf(url, "%%%02X", *at);
    }
}

// What the star that may end `pattern` stands for in `file`; NULL when they do not match.
static const char *match_rest(const char *pattern, const char *file)
{
    while (*file && *pattern != '*' &&
           tolower((unsigned char)*pattern) == tolower((unsigned char)*file)) {
        pattern++;
        file++;
    }
    return strcmp(pattern, "*") == 0 || (!*pattern && !*file) ? file : NULL;
}

bool source_link_url(struct span json, const char *file, struct buffer *url, struct error *error)
{
    struct cursor cursor = cursor_of(json);
    cursor_accept(&cursor, span_of_string("\xef\xbb\xbf"));
    json = cursor_rest(&cursor);
    if (json.size == 0)
        return error_set(error, "the PDB has no Source Link");
    json_error_t problem;
    json_t *root = json_loadb((const char *)json.data, json.size, 0, &problem);
    if (!root)
        return error_set(error, "the PDB's Source Link is damaged: %s", problem.text);

    // The most specific pattern wins.
    const char *pattern, *best = NULL, *best_rest = NULL;
    json_t *value, *documents = json_object_get(root, "documents");
    json_object_foreach(documents, pattern, value)
    {
        const char *rest = match_rest(pattern, file);
        if (rest && json_is_string(value) && (!best || rest > best_rest)) {
            best = json_string_value(value);
            best_rest = rest;
        }
    }
    if (best) {
        size_t star = strcspn(best, "*");
        buffer_append(url, best, star);
        if (best[star]) {
            url_append_path(url, best_rest);
            buffer_string(url, best + star + 1);
        }
    }
    json_decref(root);
    return best || error_set(error, "the PDB's Source Link does not cover it");
}
