#include "views/push/labels.h"

#include "base/text.h"

enum {
    // Of the server's 30, the rest are for defaults and for the labels that start with "__".
    MAX_LABELS = 24,
    MAX_NAME_SIZE = 1024,
    MAX_VALUE_SIZE = 2048
};

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

void push_labels_deinit(struct push_labels *labels)
{
    array_each (label, labels->items) {
        free(label->name);
        free(label->value);
    }
    arrfree(labels->items);
}

static bool has_label(const struct push_labels *labels, const char *name)
{
    array_each (label, labels->items)
        if (strcmp(label->name, name) == 0)
            return true;
    return false;
}

void push_labels_add_default(struct push_labels *labels, const char *name, struct span value)
{
    if (!value.size || has_label(labels, name))
        return;
    struct buffer text AUTO_BUFFER = {0};
    text_append_utf8(&text, value);
    arrput(labels->items, ((struct push_label){xstrdup(name), xstrdup(buffer_text(&text))}));
}

bool push_labels_add(struct push_labels *labels, struct span name, const char *value,
                     struct error *error)
{
    AUTO_FREE char *key = xasprintf("%.*s", (int)name.size, (const char *)name.data);
    struct buffer valid AUTO_BUFFER = {0};
    text_append_utf8(&valid, span_of_string(value));
    if (name.size > MAX_NAME_SIZE)
        return error_set(error, "a label's name is longer than %d bytes", MAX_NAME_SIZE);
    if (!strspn(key, NAME_LETTERS) || key[strspn(key, NAME_LETTERS "0123456789")])
        return error_set(error,
                         "'%s' is no label name: use ASCII letters, digits and _, and no digit "
                         "first",
                         key);
    if (text_starts_with(key, "__"))
        return error_set(error, "the label %s starts with __, which the server reserves", key);
    if (has_label(labels, key))
        return error_set(error, "the label %s is given twice", key);
    if (!*value || valid.size > MAX_VALUE_SIZE)
        return error_set(error, "the label %s needs a value of 1 to %d bytes", key, MAX_VALUE_SIZE);
    if (strcmp(buffer_text(&valid), value) != 0)
        return error_set(error, "the value of the label %s is not UTF-8", key);
    if (arrlenu(labels->items) == MAX_LABELS)
        return error_set(error, "there are more than %d labels", MAX_LABELS);
    push_labels_add_default(labels, key, span_of_string(value));
    return true;
}
