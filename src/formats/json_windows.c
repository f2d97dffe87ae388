// Jansson is not packaged for Windows, so this builds on jsmn, which is one header.
#include "formats/json.h"

#include "base/cursor.h"
#include "base/text.h"
#include <errno.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

enum {
    MAX_DEPTH = 2048 // as in Jansson
};

// One allocation holds them all, the root first, and then a copy of the text.
struct json_value {
    jsmntype_t type;
    int count;
    struct json_value *children; // of an object, its keys; of a key, its value
    const char *text;            // of a string or primitive
};

// In place, since no escape is shorter than what it stands for. jsmn has checked their form.
static void unescape(char *text)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    char *out = text = strchr(text, '\\');
    while (text && *text) {
        AUTO_BUFFER struct buffer units = {0};
        AUTO_BUFFER struct buffer decoded = {0};
        for (; text_starts_with(text, "\\u"); text += strlen("\\u0000"))
            buffer_u16(&units, (uint16_t)strtoul((char[]){text[2], text[3], text[4], text[5], 0},
                                                 NULL, 16));
        if (units.size) {
            text_append_utf16(&decoded, buffer_span(&units));
            out = mempcpy(out, decoded.data, decoded.size);
        } else if (*text == '\\') {
            const char *letter = strchr(letters, text[1]);
            *out++ = *(letter ? &meanings[letter - letters] : &text[1]);
            text += 2;
        } else {
            *out++ = *text++;
        }
    }
    if (out)
        *out = 0;
}

// Gives each value's children places side by side, so that an item is found at once.
static struct json_value *build(const jsmntok_t *tokens, size_t count, struct span text)
{
    struct json_value *values = xcalloc(count * sizeof *values + text.size + 1, 1);
    char *copy = memcpy(values + count, text.data, text.size);
    AUTO_FREE size_t *places = xcalloc(count, sizeof *places);
    for (size_t i = 0, unused = 1; i < count; i++) {
        const jsmntok_t *token = &tokens[i];
        if ((i > 0) != (token->parent >= 0) || unused + (size_t)token->size > count) {
            free(values);
            return NULL;
        }
        struct json_value *parent = i ? &values[places[token->parent]] : NULL;
        places[i] = parent ? (size_t)(parent->children - values) + (size_t)parent->count++ : 0;
        values[places[i]] =
            (struct json_value){token->type, 0, values + unused, copy + token->start};
        unused += (size_t)token->size;
        if (token->type == JSMN_STRING || token->type == JSMN_PRIMITIVE)
            copy[token->end] = 0;
        if (token->type == JSMN_STRING)
            unescape(copy + token->start);
    }
    return values;
}

// At each closing bracket jsmn climbs from the latest token, so deep nesting and surplus brackets
// would take it quadratic time.
static bool check_nesting(struct span text, struct error *error)
{
    int depth = 0;
    bool is_quoted = false;
    for (struct cursor in = cursor_of(text); cursor_remaining(&in);) {
        uint8_t letter = cursor_u8(&in);
        is_quoted ^= letter == '"';
        if (is_quoted)
            cursor_skip(&in, letter == '\\');
        else
            depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
        if (depth > MAX_DEPTH)
            return error_set(error, "maximum parsing depth reached near byte %zu", in.position);
        if (depth < 0)
            return error_set(error, "invalid JSON near byte %zu", in.position);
    }
    return true;
}

struct json_value *json_parse(struct span text, struct error *error)
{
    struct cursor in = cursor_of(text);
    cursor_accept(&in, span_of_string("\xef\xbb\xbf"));
    text = cursor_rest(&in);
    if (!check_nesting(text, error))
        return NULL;
    jsmn_parser parser;
    jsmn_init(&parser);
    AUTO_FREE jsmntok_t *tokens = NULL;
    int count = JSMN_ERROR_NOMEM;
    // It goes on from where it ran out of tokens.
    for (unsigned room = 256; count == JSMN_ERROR_NOMEM && text.size < INT32_MAX; room *= 2) {
        tokens = xrealloc(tokens, room * sizeof *tokens);
        count = jsmn_parse(&parser, (const char *)text.data, text.size, tokens, room);
    }
    struct json_value *root =
        count > 0 && (tokens[0].type == JSMN_OBJECT || tokens[0].type == JSMN_ARRAY)
            ? build(tokens, (size_t)count, text)
            : NULL;
    if (!root)
        error_format(error, "invalid JSON near byte %u", parser.pos);
    return root;
}

void json_release(struct json_value **root)
{
    free(*root);
}

static size_t count_of(const struct json_value *value, jsmntype_t type)
{
    return value && value->type == type ? (size_t)value->count : 0;
}

static const struct json_value *value_of(const struct json_value *key)
{
    return count_of(key, JSMN_STRING) ? key->children : NULL;
}

const struct json_value *json_member(const struct json_value *object, const char *key)
{
    for (size_t i = count_of(object, JSMN_OBJECT); i--;)
        if (value_of(&object->children[i]) && strcmp(object->children[i].text, key) == 0)
            return value_of(&object->children[i]);
    return NULL;
}

const struct json_value *json_item(const struct json_value *array, size_t index)
{
    return index < json_item_count(array) ? &array->children[index] : NULL;
}

size_t json_item_count(const struct json_value *array)
{
    return count_of(array, JSMN_ARRAY);
}

const char *json_as_text(const struct json_value *value)
{
    return value && value->type == JSMN_STRING ? value->text : NULL;
}

static const char *primitive_text(const struct json_value *value)
{
    return value && value->type == JSMN_PRIMITIVE ? value->text : "";
}

bool json_as_integer(const struct json_value *value, int64_t *integer)
{
    char *end;
    errno = 0;
    *integer = strtoll(primitive_text(value), &end, 10);
    return *primitive_text(value) && !*end && !errno;
}

bool json_as_bool(const struct json_value *value, bool *truth)
{
    *truth = strcmp(primitive_text(value), "true") == 0;
    return *truth || strcmp(primitive_text(value), "false") == 0;
}

void json_each_member(const struct json_value *object,
                      void (*visit)(void *context, const char *key, const struct json_value *value),
                      void *context)
{
    for (size_t i = 0; i < count_of(object, JSMN_OBJECT); i++)
        if (value_of(&object->children[i]))
            visit(context, object->children[i].text, value_of(&object->children[i]));
}
