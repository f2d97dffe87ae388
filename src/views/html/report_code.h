// The part of the report page that describes code: modules, functions, frames and source.
#pragma once

#include "views/html/page.h"
#include "views/view.h"

void page_add_code(struct page *page, const struct view *view);
