#include "symbols/dwarf.h"

#include "base/bisect.h"
#include "base/table.h"
#include "base/text.h"
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct dwarf_lines {
    int descriptor;
    Dwarf *dwarf;
    struct unit_range *ranges; // stb_ds array, sorted
};

static bool read_sections(Elf *elf, struct span bytes, struct debug_facts *facts)
{
    GElf_Ehdr header;
    size_t names;
    struct span part;
    if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0 ||
        !span_slice(bytes, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, &part))
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr row;
        if (!gelf_getshdr(section, &row))
            return false;
        if (row.sh_type == SHT_NOBITS)
            continue;
        if (!span_slice(bytes, row.sh_offset, row.sh_size, &part))
            return false;
        const char *name = elf_strptr(elf, names, row.sh_name);
        facts->has_names |= row.sh_type == SHT_SYMTAB;
        facts->has_lines |= name && (!strcmp(name, ".debug_line") || !strcmp(name, ".zdebug_line"));
    }
    return true;
}

static void read_links(Elf *elf, struct debug_facts *facts)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size > 0)
        buffer_hex(&facts->build_id, span_of(id, (size_t)size));
    const char *name = dwelf_elf_gnu_debuglink(elf, &facts->link_crc);
    if (name)
        buffer_string(&facts->link_name, path_file_name(name));
}

bool debug_facts_read(struct span bytes, struct debug_facts *facts, struct error *error)
{
    *facts = (struct debug_facts){0};
    if (bytes.size < SELFMAG || memcmp(bytes.data, ELFMAG, SELFMAG) != 0)
        return error_set(error, "it is not an ELF file");
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes.data, bytes.size);
    bool whole = elf && read_sections(elf, bytes, facts);
    if (whole)
        read_links(elf, facts);
    elf_end(elf);
    return whole || error_set(error, "it is damaged: its sections do not fit in the file");
}

void debug_facts_deinit(struct debug_facts *facts)
{
    buffer_deinit(&facts->build_id);
    buffer_deinit(&facts->link_name);
}

static int compare_ranges(const void *a, const void *b)
{
    return compare_u64(((const struct unit_range *)a)->start,
                       ((const struct unit_range *)b)->start);
}

// dwarf_addrdie would need .debug_aranges, which Clang, the runtime's compiler, does not write.
static void index_units(struct dwarf_lines *lines)
{
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            // The linker moves the functions that it drops to address 0.
            if (start != 0 && start < end)
                arrput(lines->ranges, ((struct unit_range){start, end, unit}));
        }
    }
    array_sort(lines->ranges, compare_ranges);
}

struct dwarf_lines *dwarf_lines_open(const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_format_errno(error, "cannot read %s", path);
        return NULL;
    }
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    if (!dwarf) {
        error_format(error, "cannot read the lines of %s: %s", path, dwarf_errmsg(-1));
        close(descriptor);
        return NULL;
    }
    struct dwarf_lines *lines = xcalloc(1, sizeof *lines);
    *lines = (struct dwarf_lines){descriptor, dwarf};
    index_units(lines);
    return lines;
}

void dwarf_lines_close(struct dwarf_lines *lines)
{
    if (!lines)
        return;
    dwarf_end(lines->dwarf);
    close(lines->descriptor);
    arrfree(lines->ranges);
    free(lines);
}

static Dwarf_Die *unit_at(struct dwarf_lines *lines, uint64_t address)
{
    size_t count = bisect(i, arrlenu(lines->ranges), lines->ranges[i].start <= address);
    return count && address < lines->ranges[count - 1].end ? &lines->ranges[count - 1].unit : NULL;
}

uint32_t dwarf_lines_find(struct dwarf_lines *lines, uint64_t address, struct buffer *file)
{
    Dwarf_Die *unit = unit_at(lines, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
    const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!path || dwarf_lineno(row, &line) != 0 || line <= 0)
        return 0;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (path[0] != '/' && folder && folder[0] == '/')
        buffer_printf(file, "%s/", folder);
    buffer_string(file, path);
    return (uint32_t)line;
}
