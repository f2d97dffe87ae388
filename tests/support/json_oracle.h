// Compares the JSON reader of the Windows build with Jansson, which the Linux build uses.
#pragma once

#include "formats/json_windows.c" // NOLINT(bugprone-suspicious-include)
#include <jansson.h>

static inline bool json_values_agree(const struct json_value *ours, json_t *theirs)
{
    int64_t integer;
    bool truth;
    const char *text = json_as_text(ours), *key;
    if (!ours || json_as_integer(ours, &integer) != json_is_integer(theirs) ||
        json_as_bool(ours, &truth) != json_is_boolean(theirs) || truth != json_is_true(theirs) ||
        (json_is_integer(theirs) && integer != json_integer_value(theirs)) ||
        !text != !json_is_string(theirs) ||
        (text && strcmp(text, json_string_value(theirs)) != 0) ||
        json_item_count(ours) != json_array_size(theirs))
        return false;
    for (size_t i = 0; i < json_array_size(theirs); i++)
        if (!json_values_agree(json_item(ours, i), json_array_get(theirs, i)))
            return false;
    for (void *at = json_object_iter(theirs); (key = json_object_iter_key(at));
         at = json_object_iter_next(theirs, at))
        if (!json_values_agree(json_member(ours, key), json_object_iter_value(at)))
            return false;
    return true;
}

static inline void json_count_text(void *bytes, const char *key, const struct json_value *value)
{
    *(size_t *)bytes += strlen(key) + (json_as_text(value) ? strlen(json_as_text(value)) : 0);
    for (size_t i = 0; i < json_item_count(value); i++)
        json_count_text(bytes, "", json_item(value, i));
    json_each_member(value, json_count_text, bytes);
}

// Valid JSON must read the same. Ours is the more lenient, but can never find more text than there
// was. Gives whether Jansson took it.
static inline bool json_check(struct span text)
{
    AUTO_JSON struct json_value *ours = json_parse(text, NULL);
    json_t *theirs = json_loadb((const char *)text.data, text.size, 0, NULL);
    // Jansson overlooks a NUL that follows a number.
    bool is_valid = theirs && !memchr(text.data, 0, text.size);
    size_t bytes = 0;
    json_count_text(&bytes, "", ours);
    if (bytes > text.size || (is_valid && !json_values_agree(ours, theirs)))
        abort();
    json_decref(theirs);
    return is_valid;
}
