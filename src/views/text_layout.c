#include "views/text_layout.h"

#define ELLIPSIS "..."

enum {
    SHORT_REST = 12
};

// Consumes one character. East Asian scripts and emoji, told by their lead bytes, take two columns.
static size_t step(const char **text)
{
    const unsigned char *bytes = (const unsigned char *)*text;
    do
        ++*text;
    while ((**text & 0xc0) == 0x80);
    return bytes[0] >= 0xe3 && bytes[0] != 0xee && bytes[0] != 0xef ? 2 : 1;
}

size_t text_columns(const char *text)
{
    size_t columns = 0;
    while (*text)
        columns += step(&text);
    return columns;
}

static void replace(struct buffer *text, const char *start, const char *end)
{
    struct buffer shorter = {0};
    buffer_append(&shorter, text->data, (size_t)(start - text->data));
    buffer_string(&shorter, ELLIPSIS);
    buffer_string(&shorter, end);
    buffer_deinit(text);
    *text = shorter;
}

// The parenthesis that `close` ends, or NULL.
static const char *opening_of(const char *text, const char *close)
{
    for (size_t depth = 0; close > text; close--) {
        depth += *close == ')';
        if (*close == '(' && --depth == 0)
            return close;
    }
    return NULL;
}

void text_elide(struct buffer *text, size_t width)
{
    if (text_columns(buffer_text(text)) <= width)
        return;
    const char *close = strrchr(text->data, ')');
    const char *open = close ? opening_of(text->data, close) : NULL;
    if (open && (size_t)(close - open) > sizeof ELLIPSIS)
        replace(text, open + 1, close);
    size_t columns = text_columns(text->data);
    if (columns <= width)
        return;
    const char *kept = text->data;
    while (*kept && columns + strlen(ELLIPSIS) > width)
        columns -= step(&kept);
    // Half a word says little, so a short rest of one goes too.
    size_t rest = strcspn(kept, "./(");
    bool leaves_enough = kept[rest] && strlen(kept + rest) > sizeof ".dll";
    if (rest < SHORT_REST && leaves_enough && kept[rest] != '(')
        kept += rest + (kept[rest] == '.');
    replace(text, text->data, kept);
}

void print_wrapped(FILE *stream, const char *text, size_t indent, size_t width)
{
    const char *space = NULL;
    size_t column = indent;
    for (const char *next = text; *next && width;) {
        if (*next == ' ' || *next == '\n')
            space = next;
        bool forced = *next == '\n';
        column += step(&next);
        if (space && (forced || column > width)) {
            fprintf(stream, "%.*s\n%*s", (int)(space - text), text, (int)indent, "");
            text = next = space + 1;
            space = NULL;
            column = indent;
        }
    }
    fprintf(stream, "%s\n", text);
}
