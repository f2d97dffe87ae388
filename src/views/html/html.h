// The self-contained pages. docs/page.md describes them.
#pragma once

#include "views/coverage/coverage.h"
#include "views/diff.h"

// Holds every event, within the view's threads, time range and function pattern, and opens on the
// view's event. It cannot fail: with no samples, the page says so.
export_writer export_html;

// Writes the page for a whole recording, with the lines and source that default searches find.
bool html_from_recording(const char *recording_path, const char *page_path, struct error *error);

void diff_write_html(const struct diff *diff, FILE *stream);
void coverage_write_html(const struct coverage *coverage, FILE *stream);
