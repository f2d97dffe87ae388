// Writes JSON as it goes, so that an export of any size needs no memory of its own.
// `key` names the member inside an object, and is NULL elsewhere.
#pragma once

#include "base/buffer.h"
#include <stdio.h>

// Start with `{.stream = ...}`. Without a stream, the whole text stays in `text`.
struct json_writer {
    FILE *stream;
    struct buffer text;
    uint64_t in_array; // a bit for each open level, of at most 64
    bool needs_comma;
};

// Hands the rest of the text and a newline to the stream, and frees the text.
void json_finish(struct json_writer *json);

void json_open_object(struct json_writer *json, const char *key);
void json_open_array(struct json_writer *json, const char *key);
// Ends the innermost object or array.
void json_close(struct json_writer *json);

// `value` is valid UTF-8.
void json_put_string(struct json_writer *json, const char *key, const char *value);
void json_put_number(struct json_writer *json, const char *key, uint64_t value);
void json_put_signed(struct json_writer *json, const char *key, int64_t value);
// `value` divided by ten to the power of `places`, exactly.
void json_put_scaled(struct json_writer *json, const char *key, uint64_t value, unsigned places);
// Rounded to four places.
void json_put_real(struct json_writer *json, const char *key, double value);
void json_put_bool(struct json_writer *json, const char *key, bool value);
// `value` is JSON already.
void json_put_raw(struct json_writer *json, const char *key, const char *value);
void json_put_null(struct json_writer *json, const char *key);
