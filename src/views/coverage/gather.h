// Filling the coverage model: from a run, and from earlier runs.
#pragma once

#include "recorder/instrument/cover.h"
#include "views/coverage/coverage.h"

// Adds what a finished run measured.
void coverage_add_run(struct coverage *coverage, const struct cover *cover);

// Adds a file that coverage_write_json wrote. After a failure the model is fit only to be freed.
bool coverage_add_json(struct coverage *coverage, struct span json, struct error *error);

// Reads the text of each file that has none yet, where it can be found.
void coverage_find_sources(struct coverage *coverage, struct source_finder *finder);
