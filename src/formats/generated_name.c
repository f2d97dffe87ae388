#include "formats/generated_name.h"

#include "base/cursor.h"

static bool accept(struct cursor *text, const char *expected)
{
    return cursor_accept(text, span_of_string(expected));
}

static int read_ordinal(struct cursor *text)
{
    int value = NO_ORDINAL;
    while (cursor_peek(text) >= '0' && cursor_peek(text) <= '9' && value < 100000000)
        value = (value == NO_ORDINAL ? 0 : value * 10) + (cursor_u8(text) - '0');
    return value;
}

// "3_0", or "0" where the closure's type holds the method's ordinal.
static void read_ordinals(struct cursor *text, struct generated_name *name)
{
    name->ordinal = read_ordinal(text);
    if (accept(text, "_")) {
        name->method_ordinal = name->ordinal;
        name->ordinal = read_ordinal(text);
    }
}

// Consumes the delimiter too. Angle brackets nest.
static struct span read_until(struct cursor *text, char delimiter)
{
    struct cursor start = *text;
    for (int depth = 0; cursor_remaining(text);) {
        char letter = (char)cursor_u8(text);
        if (letter == delimiter && !depth)
            return cursor_bytes(&start, text->position - start.position - 1);
        depth += (letter == '<') - (letter == '>');
    }
    cursor_fail(text);
    return (struct span){0};
}

struct generated_name generated_name_parse(struct span name)
{
    struct generated_name parsed = {.method_ordinal = NO_ORDINAL, .ordinal = NO_ORDINAL};
    struct cursor text = cursor_of(name);
    if (cursor_peek(&text) == 'V' && accept(&text, "VB$StateMachine_")) {
        read_until(&text, '_');
        parsed.source = cursor_rest(&text);
        parsed.kind = parsed.source.size ? GENERATED_STATE_MACHINE : GENERATED_NONE;
        return parsed;
    }
    if (cursor_u8(&text) != '<')
        return parsed;

    parsed.source = read_until(&text, '>');
    if (!parsed.source.size) {
        if (accept(&text, "c__DisplayClass"))
            parsed.method_ordinal = read_ordinal(&text);
        else if (!accept(&text, "c"))
            return parsed;
        parsed.kind = GENERATED_CLOSURE;
    } else if (accept(&text, "d")) {
        parsed.kind = GENERATED_STATE_MACHINE;
    } else if (accept(&text, "b__")) {
        parsed.kind = GENERATED_LAMBDA;
        read_ordinals(&text, &parsed);
    } else if (accept(&text, "g__")) {
        parsed.kind = GENERATED_LOCAL_FUNCTION;
        parsed.local = read_until(&text, '|');
        read_ordinals(&text, &parsed);
    } else if (accept(&text, "F")) {
        read_until(&text, '_');
        parsed.kind = accept(&text, "_") ? GENERATED_RENAMED : GENERATED_NONE;
        parsed.source = cursor_rest(&text);
    } else if (accept(&text, "$") && !cursor_remaining(&text)) {
        parsed.kind = GENERATED_RENAMED;
    }
    if (text.failed)
        parsed.kind = GENERATED_NONE;
    return parsed;
}

struct span type_name_in_source(struct span bare_name)
{
    struct generated_name generated = generated_name_parse(bare_name);
    return generated.kind == GENERATED_RENAMED ? generated.source : bare_name;
}
