// What ELF files hold for debuggers.
#pragma once

#include "base/buffer.h"

struct debug_facts {
    struct buffer build_id;  // lower-case hex
    struct buffer link_name; // from .gnu_debuglink
    uint32_t link_crc;
    bool has_lines; // DWARF
    bool has_names; // a full symbol table
};

bool debug_facts_read(struct span bytes, struct debug_facts *facts, struct error *error);
void debug_facts_deinit(struct debug_facts *facts);

struct dwarf_lines;

// NULL when the file has no DWARF that can be read.
struct dwarf_lines *dwarf_lines_open(const char *path, struct error *error);
void dwarf_lines_close(struct dwarf_lines *lines);

// The line of the instruction at an ELF virtual address, or 0. Appends the path to `file`.
uint32_t dwarf_lines_find(struct dwarf_lines *lines, uint64_t address, struct buffer *file);
