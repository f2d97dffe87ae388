// Reading ELF takes elfutils, which does not run on Windows.
#include "symbols/dwarf.h"

#define REFUSAL "the debug files of Linux libraries can be read only by clrlens for Linux"

bool debug_facts_read(struct span bytes, struct debug_facts *facts, struct error *error)
{
    (void)bytes;
    *facts = (struct debug_facts){0};
    return error_set(error, REFUSAL);
}

void debug_facts_deinit(struct debug_facts *facts)
{
    (void)facts;
}

struct dwarf_lines *dwarf_lines_open(const char *path, struct error *error)
{
    (void)path;
    error_format(error, REFUSAL);
    return NULL;
}

void dwarf_lines_close(struct dwarf_lines *lines)
{
    (void)lines;
}

uint32_t dwarf_lines_find(struct dwarf_lines *lines, uint64_t address, struct buffer *file)
{
    (void)lines, (void)address, (void)file;
    return 0;
}
