// Small operations on UTF-8 text and paths.
#pragma once

#include "base/buffer.h"

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

// What follows the last slash of either kind: recordings and PDBs hold paths of other systems.
const char *path_file_name(const char *path);
// What precedes the file name, less its slash; "." when there is none. The caller frees it.
char *path_folder(const char *path);

// Appends valid UTF-8, with U+FFFD for each bad byte or lone surrogate.
void text_append_utf8(struct buffer *out, struct span bytes);
void text_append_utf16(struct buffer *out, struct span bytes);
// Appends text for a terminal: valid UTF-8, with U+FFFD for each control character too.
void text_append_printable(struct buffer *out, const char *text);

#define SHELL_SAFE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./"
// Appends printable text as one word of a command that a user may paste, quoted if need be.
void text_append_shell_word(struct buffer *out, const char *text);
