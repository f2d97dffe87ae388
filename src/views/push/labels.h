// The labels under which profiles are pushed, within Pyroscope's default limits.
#pragma once

#include "base/span.h"
#include "base/table.h"

#define LABEL_SERVICE "service_name"

struct push_labels {
    struct push_label {
        char *name, *value;
    } * items; // stb_ds array
};

void push_labels_deinit(struct push_labels *labels);

// Refuses what the server would.
bool push_labels_add(struct push_labels *labels, struct span name, const char *value,
                     struct error *error);
// Does nothing when the label is there already, or `value` is empty.
void push_labels_add_default(struct push_labels *labels, const char *name, struct span value);
