#include "views/json_writer.h"

#include "views/units.h"
#include <math.h>

enum {
    FLUSH_SIZE = 64 * 1024
};

static void put_character(struct json_writer *json, char character)
{
    *(char *)buffer_extend(&json->text, 1) = character;
}

static void flush(struct json_writer *json)
{
    fwrite(buffer_text(&json->text), 1, json->text.size, json->stream);
    buffer_truncate(&json->text, 0);
}

void json_finish(struct json_writer *json)
{
    put_character(json, '\n');
    flush(json);
    buffer_deinit(&json->text);
}

// DEL and the C1 controls are escaped too, since JSON is often read on a terminal.
static size_t control_length(const unsigned char *text)
{
    if (text[0] == 0xc2)
        return text[1] >= 0x80 && text[1] < 0xa0 ? 2 : 0;
    return text[0] < 0x20 || text[0] == 0x7f;
}

static void put_quoted(struct json_writer *json, const char *text)
{
    put_character(json, '"');
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        const unsigned char *plain = next;
        while (*next != '"' && *next != '\\' && !control_length(next))
            next++;
        buffer_append(&json->text, plain, (size_t)(next - plain));
        if (*next == '"' || *next == '\\') {
            buffer_printf(&json->text, "\\%c", *next++);
        } else if (*next) {
            next += control_length(next);
            buffer_printf(&json->text, "\\u%04x", next[-1]);
        }
    }
    put_character(json, '"');
}

static void begin_value(struct json_writer *json, const char *key)
{
    if (json->stream && json->text.size >= FLUSH_SIZE)
        flush(json);
    if (json->needs_comma)
        put_character(json, ',');
    json->needs_comma = true;
    if (key) {
        put_quoted(json, key);
        put_character(json, ':');
    }
}

static void open_level(struct json_writer *json, const char *key, bool array)
{
    begin_value(json, key);
    put_character(json, array ? '[' : '{');
    json->in_array = json->in_array << 1 | array;
    json->needs_comma = false;
}

void json_open_object(struct json_writer *json, const char *key)
{
    open_level(json, key, false);
}

void json_open_array(struct json_writer *json, const char *key)
{
    open_level(json, key, true);
}

void json_close(struct json_writer *json)
{
    put_character(json, json->in_array & 1 ? ']' : '}');
    json->in_array >>= 1;
    json->needs_comma = true;
}

void json_put_string(struct json_writer *json, const char *key, const char *value)
{
    begin_value(json, key);
    put_quoted(json, value);
}

void json_put_number(struct json_writer *json, const char *key, uint64_t value)
{
    json_put_scaled(json, key, value, 0);
}

void json_put_signed(struct json_writer *json, const char *key, int64_t value)
{
    begin_value(json, key);
    if (value < 0)
        put_character(json, '-');
    append_decimal(&json->text, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0);
}

void json_put_scaled(struct json_writer *json, const char *key, uint64_t value, unsigned places)
{
    begin_value(json, key);
    append_decimal(&json->text, value, places);
}

void json_put_real(struct json_writer *json, const char *key, double value)
{
    begin_value(json, key);
    if (isfinite(value))
        append_real(&json->text, value);
    else
        buffer_string(&json->text, "null");
}

void json_put_raw(struct json_writer *json, const char *key, const char *value)
{
    begin_value(json, key);
    buffer_string(&json->text, value);
}

void json_put_bool(struct json_writer *json, const char *key, bool value)
{
    json_put_raw(json, key, value ? "true" : "false");
}

void json_put_null(struct json_writer *json, const char *key)
{
    json_put_raw(json, key, "null");
}
