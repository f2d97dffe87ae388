#include "formats/json.h"

#include "base/cursor.h"
#include <jansson.h>

struct json_value *json_parse(struct span text, struct error *error)
{
    struct cursor in = cursor_of(text);
    cursor_accept(&in, span_of_string("\xef\xbb\xbf"));
    text = cursor_rest(&in);
    json_error_t problem;
    json_t *root = json_loadb(text.size ? (const char *)text.data : "", text.size, 0, &problem);
    if (!root)
        error_format(error, "%s", problem.text);
    return (struct json_value *)root;
}

void json_release(struct json_value **root)
{
    json_decref((json_t *)*root);
}

const struct json_value *json_member(const struct json_value *object, const char *key)
{
    return (const struct json_value *)json_object_get((const json_t *)object, key);
}

const struct json_value *json_item(const struct json_value *array, size_t index)
{
    return (const struct json_value *)json_array_get((const json_t *)array, index);
}

size_t json_item_count(const struct json_value *array)
{
    return json_array_size((const json_t *)array);
}

const char *json_as_text(const struct json_value *value)
{
    return json_string_value((const json_t *)value);
}

bool json_as_integer(const struct json_value *value, int64_t *integer)
{
    *integer = json_integer_value((const json_t *)value);
    return json_is_integer((const json_t *)value);
}

bool json_as_bool(const struct json_value *value, bool *truth)
{
    *truth = json_is_true((const json_t *)value);
    return json_is_boolean((const json_t *)value);
}

void json_each_member(const struct json_value *object,
                      void (*visit)(void *context, const char *key, const struct json_value *value),
                      void *context)
{
    json_t *members = (json_t *)object;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at))
        visit(context, json_object_iter_key(at),
              (const struct json_value *)json_object_iter_value(at));
}
