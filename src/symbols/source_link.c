#include "symbols/source_link.h"

#include "base/ascii.h"
#include "formats/json.h"
#include <ctype.h>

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
    while (*file && *pattern != '*' && fold_case(*pattern) == fold_case(*file)) {
        pattern++;
        file++;
    }
    return strcmp(pattern, "*") == 0 || (!*pattern && !*file) ? file : NULL;
}

struct choice {
    const char *file, *url, *rest;
};

// The most specific pattern wins.
static void consider(void *context, const char *pattern, const struct json_value *url)
{
    struct choice *best = context;
    const char *rest = match_rest(pattern, best->file);
    if (rest && json_as_text(url) && (!best->url || rest > best->rest))
        *best = (struct choice){best->file, json_as_text(url), rest};
}

bool source_link_url(struct span json, const char *file, struct buffer *url, struct error *error)
{
    if (json.size == 0)
        return error_set(error, "the PDB has no Source Link");
    AUTO_JSON struct json_value *root = json_parse(json, error);
    if (!root)
        return error_prefix(error, "the PDB's Source Link is damaged");
    struct choice best = {file};
    json_each_member(json_member(root, "documents"), consider, &best);
    if (!best.url)
        return error_set(error, "the PDB's Source Link does not cover it");
    size_t star = strcspn(best.url, "*");
    buffer_append(url, best.url, star);
    if (best.url[star]) {
        url_append_path(url, best.rest);
        buffer_string(url, best.url + star + 1);
    }
    return true;
}
