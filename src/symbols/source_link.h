// Source Link: the map in a PDB from the paths of source files to their URLs.
#pragma once

#include "base/buffer.h"

// Appends the URL of `file`. False, with the reason, when the map is damaged or does not cover it.
bool source_link_url(struct span json, const char *file, struct buffer *url, struct error *error);

// Appends a relative path, with either kind of slash, as part of a URL.
void url_append_path(struct buffer *url, const char *path);
