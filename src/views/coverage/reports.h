// The outputs of `cover`. Each takes a model that has been summarized.
#pragma once

#include "views/coverage/coverage.h"
#include <stdio.h>

typedef void coverage_writer(const struct coverage *coverage, FILE *out);

// A table for the terminal.
coverage_writer coverage_write_summary;
coverage_writer coverage_write_cobertura;
coverage_writer coverage_write_lcov;
coverage_writer coverage_write_opencover;
// The whole model, less the text of the sources. It can be merged into a later run.
coverage_writer coverage_write_json;

enum {
    COVERAGE_JSON_VERSION = 1
};
