// Reading JSON. Every accessor takes NULL, or a value of another type, as nothing.
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct json_value;

// NULL unless the text is one object or array. It may start with a byte order mark.
struct json_value *json_parse(struct span text, struct error *error);
void json_release(struct json_value **root);

#define AUTO_JSON CLEANUP(json_release)

// These results last as long as the root.
const struct json_value *json_member(const struct json_value *object, const char *key);
const struct json_value *json_item(const struct json_value *array, size_t index);
size_t json_item_count(const struct json_value *array);
const char *json_as_text(const struct json_value *value);
bool json_as_integer(const struct json_value *value, int64_t *integer);
bool json_as_bool(const struct json_value *value, bool *truth);

void json_each_member(const struct json_value *object,
                      void (*visit)(void *context, const char *key, const struct json_value *value),
                      void *context);

static inline const char *json_member_text(const struct json_value *object, const char *key)
{
    return json_as_text(json_member(object, key));
}
