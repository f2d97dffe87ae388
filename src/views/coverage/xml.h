// What the two XML reports share.
#pragma once

#include "views/coverage/coverage.h"
#include <stdio.h>

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"

// Writes valid UTF-8 as an attribute's value or an element's text. A character that XML forbids
// becomes U+FFFD.
void xml_put_span(FILE *out, struct span text);

// Writes `before` and `after` as they are, and `text` as above.
void xml_put(FILE *out, const char *before, const char *text, const char *after);

// Writes a nested class as "Outer/Inner". Readers fold that into its outer class, whereas they
// would count "Outer.Inner" both there and alone.
void xml_put_class(FILE *out, const char *before, const struct coverage_module *module,
                   const struct coverage_class *type, const char *after);
