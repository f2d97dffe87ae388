// Adds methods to a coverage model. One that is there already, from another build of its assembly
// or from another run, has its hits added to.
#pragma once

#include "base/buffer.h"
#include "views/coverage/coverage.h"

#define NO_ROW UINT32_MAX

struct coverage_merger {
    struct coverage *coverage;
    struct merger_row {
        char *key;
        uint32_t value;
    } * rows;          // the index of each file, module, class and method
    struct buffer key; // of the row in hand
};

// Without counts on either side, the model has none.
void merger_init(struct coverage_merger *merger, struct coverage *coverage, bool has_counts);
void merger_deinit(struct coverage_merger *merger);

// The index of the file with this path, which is added if there is none.
uint32_t merger_file(struct coverage_merger *merger, const char *path, const char *checksum);

// The index of the file with this path, or NO_ROW.
uint32_t merger_find_file(struct coverage_merger *merger, const char *path);
// The file in which a method starts, or NO_ROW if the model does not have the method.
uint32_t merger_file_of_method(struct coverage_merger *merger, const char *module,
                               const char *class_name, const char *key);

// Adds the hits of a method with the same source, and frees its points and branches.
void merge_methods(struct coverage_method *into, struct coverage_method *from);

void keep_points_that_ran(struct coverage_method *method);
void keep_decisions_fully_taken(struct coverage_method *method);

// Copies the method's strings, and takes its points and branches.
void merger_add(struct coverage_merger *merger, const char *module, const char *module_path,
                const char *class_name, struct coverage_method *method);
