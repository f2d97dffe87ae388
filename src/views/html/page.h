// What every page is made of: a template from web/, and a payload of one JSON object and columns
// of whole numbers, which web/shared/payload.js reads. The payload goes in deflated and in base64,
// so nothing in it can be taken for markup.
#pragma once

#include "views/json_writer.h"

extern const char report_template[], diff_template[], coverage_template[];

// A zeroed column is ready for use.
struct page_column {
    struct buffer bytes;
    size_t length;
};

static inline void column_put(struct page_column *column, uint64_t value)
{
    buffer_varint(&column->bytes, value);
    column->length++;
}

struct page {
    struct json_writer json; // inside the object
    struct json_writer directory;
    struct buffer columns;
};

void page_init(struct page *page);
// Adds the column as "GROUP.NAME", and frees it.
void page_take_column(struct page *page, const char *group, const char *name,
                      struct page_column *column);
// Writes the whole file, and frees the page.
void page_finish(struct page *page, const char *template, FILE *stream);

// A call tree as web/shared/stacks.js reads it. Report its nodes in preorder, without the root.
struct page_tree {
    struct page_column rise, frame;
    uint32_t depth;
};

void page_tree_init(struct page_tree *tree);
// `depth` is 1 just below the root. Returns the node's number on the page.
uint32_t page_tree_add(struct page_tree *tree, uint32_t depth, uint32_t frame);
void page_take_tree(struct page *page, const char *group, struct page_tree *tree);
