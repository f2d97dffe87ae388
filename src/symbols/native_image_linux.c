#include "symbols/native_image.h"

#include "base/bisect.h"
#include "base/table.h"
#include "formats/machine.h"
#include "symbols/demangle.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <malloc.h>
#include <sys/auxv.h>

enum {
    LARGEST_FRAME = 1 << 20, // as libdw holds it; only damage makes one larger
    ENTRY_CODE_SIZE = 64     // the loader's entry point has no call-frame information
};

struct symbol {
    uint64_t start, size;
    const char *name;
};

struct address_range {
    uint64_t start, size;
};

struct native_image {
    struct span bytes;
    Elf *elf;
    uint64_t entry;
    struct native_segment *segments;
    struct span function_table; // of .eh_frame_hdr
    uint64_t function_base;
    struct address_range *stubs;
    Dwarf_CFI *cfi;
    struct symbol *symbols;
    bool cfi_read, symbols_read, is_c_library;
};

// Linux Standard Base, "The .eh_frame_hdr section". Every linker uses these encodings.
static void read_function_table(struct native_image *image, const GElf_Phdr *header)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    struct cursor in = cursor_at(image->bytes, header->p_offset);
    if (!cursor_accept(&in, span_of(usual, sizeof usual)))
        return;
    cursor_u32(&in);
    image->function_table = cursor_bytes(&in, cursor_u32(&in) * UINT64_C(8));
    image->function_base = header->p_vaddr;
}

static void read_segments(struct native_image *image)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
        struct native_segment segment = {header.p_vaddr, header.p_offset};
        if (header.p_type == PT_GNU_EH_FRAME)
            read_function_table(image, &header);
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X) &&
            span_slice(image->bytes, header.p_offset, header.p_filesz, &segment.code))
            arrput(image->segments, segment);
    }
}

static void find_stubs(struct native_image *image)
{
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(image->elf, names, header.sh_name) : NULL;
        if (name && strncmp(name, ".plt", 4) == 0)
            arrput(image->stubs, ((struct address_range){header.sh_addr, header.sh_size}));
    }
}

struct native_image *native_image_open(struct span bytes)
{
    elf_version(EV_CURRENT);
    Elf *elf = bytes.size ? elf_memory((char *)bytes.data, bytes.size) : NULL;
    GElf_Ehdr header;
    if (!elf || gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header)) {
        elf_end(elf);
        return NULL;
    }
    struct native_image *image = xcalloc(1, sizeof *image);
    *image = (struct native_image){bytes, elf, header.e_entry};
    read_segments(image);
    find_stubs(image);
    return image;
}

void native_image_close(struct native_image *image)
{
    if (!image)
        return;
    if (image->cfi)
        dwarf_cfi_end(image->cfi);
    elf_end(image->elf);
    arrfree(image->segments);
    arrfree(image->stubs);
    arrfree(image->symbols);
    free(image);
}

bool native_image_segment(const struct native_image *image, uint64_t offset, uint64_t size,
                          struct native_segment *segment)
{
    array_each (candidate, image->segments) {
        if (offset < candidate->offset + candidate->code.size &&
            candidate->offset < offset + size) {
            *segment = *candidate;
            return true;
        }
    }
    return false;
}

// Of several names for one function the last is shown: "malloc" reads better than "__libc_malloc".
static int compare_symbols(const void *first, const void *second)
{
    const struct symbol *a = first, *b = second;
    int order = compare_u64(a->start, b->start);
    if (!order)
        order = compare_u64(strspn(b->name, "_"), strspn(a->name, "_"));
    if (!order)
        order = compare_u64(strlen(b->name), strlen(a->name));
    return order ? order : strcmp(b->name, a->name);
}

// Few names are ever shown, so this reads none that it need not.
static void read_symbol_table(struct native_image *image, const GElf_Shdr *header)
{
    static const char start_main[] = "__libc_start_main";
    GElf_Shdr strings;
    struct span table, names;
    if (!span_slice(image->bytes, header->sh_offset, header->sh_size, &table) ||
        !gelf_getshdr(elf_getscn(image->elf, header->sh_link), &strings) ||
        strings.sh_type != SHT_STRTAB ||
        !span_slice(image->bytes, strings.sh_offset, strings.sh_size, &names) || !names.size ||
        names.data[names.size - 1])
        return;
    bool may_be_c_library = memmem(names.data, names.size, start_main, sizeof start_main);
    Elf64_Sym entry;
    for (struct cursor in = cursor_of(table); cursor_remaining(&in) >= sizeof entry;) {
        cursor_copy(&in, sizeof entry, &entry);
        int type = ELF64_ST_TYPE(entry.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_shndx == SHN_UNDEF ||
            !entry.st_name || entry.st_name >= names.size)
            continue;
        const char *name = (const char *)names.data + entry.st_name;
        image->is_c_library |= may_be_c_library && strcmp(name, start_main) == 0;
        arrput(image->symbols, ((struct symbol){entry.st_value, entry.st_size, name}));
    }
}

static void read_symbols(struct native_image *image)
{
    if (image->symbols_read)
        return;
    image->symbols_read = true;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_symbol_table(image, &header);
    array_sort(image->symbols, compare_symbols);
}

bool native_image_is_c_library(struct native_image *image)
{
    read_symbols(image);
    return image->is_c_library;
}

static uint64_t function_start_at(const struct native_image *image, size_t index)
{
    struct cursor entry = cursor_at(image->function_table, index * 8);
    return image->function_base + (uint64_t)(int64_t)cursor_i32(&entry);
}

static uint64_t described_start(const struct native_image *image, uint64_t address)
{
    size_t count =
        bisect(i, image->function_table.size / 8, function_start_at(image, i) <= address);
    return count ? function_start_at(image, count - 1) : address;
}

static const struct symbol *symbol_before(struct native_image *image, uint64_t address)
{
    read_symbols(image);
    size_t count = bisect(i, arrlenu(image->symbols), image->symbols[i].start <= address);
    return count ? &image->symbols[count - 1] : NULL;
}

struct native_function native_image_function(struct native_image *image, uint64_t address)
{
    struct native_function function = {described_start(image, address)};
    // musl describes almost none of its functions, but the exported ones divide up the rest.
    const struct symbol *symbol = symbol_before(image, address);
    if (symbol && symbol->size && symbol->start > function.start)
        function.start =
            symbol->start + (address - symbol->start < symbol->size ? 0 : symbol->size);
    array_each (stubs, image->stubs)
        function.is_stub |= address - stubs->start < stubs->size;
    return function;
}

bool native_image_name(struct native_image *image, uint64_t address, struct buffer *name)
{
    const struct symbol *symbol = symbol_before(image, address);
    // Assembly code often gives no size.
    if (!symbol || (symbol->size ? address - symbol->start >= symbol->size
                                 : described_start(image, address) != symbol->start))
        return false;
    demangle(symbol->name, name);
    return true;
}

// Where a register is saved, as an offset from the frame's base; 0 when it is not saved there.
static int32_t saved_slot(Dwarf_Frame *frame, int number, bool *is_undefined)
{
    Dwarf_Op storage[3], *operations;
    size_t count;
    *is_undefined = false;
    if (dwarf_frame_register(frame, number, storage, &operations, &count) != 0)
        return 0;
    *is_undefined = count == 0 && operations;
    return count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                   operations[1].atom == DW_OP_plus_uconst
               ? (int32_t)operations[1].number
               : 0;
}

static struct unwind_rule read_rule(Dwarf_Frame *frame)
{
    struct unwind_rule rule = {0};
    bool is_root, ignored;
    rule.return_slot = saved_slot(frame, dwarf_return_address, &is_root);
    rule.fp_slot = saved_slot(frame, dwarf_fp, &ignored);
    Dwarf_Op *base;
    size_t count;
    if (is_root) {
        rule.base = UNWIND_ROOT;
    } else if (dwarf_frame_cfa(frame, &base, &count) == 0 && count == 1 &&
               base->atom == DW_OP_bregx) {
        rule.frame_size = (int32_t)base->number2;
        if (base->number == (Dwarf_Word)dwarf_sp)
            rule.base = UNWIND_FROM_SP;
        if (base->number == (Dwarf_Word)dwarf_fp)
            rule.base = UNWIND_FROM_FP;
    }
    return rule;
}

struct unwind_rule native_image_unwind_rule(struct native_image *image, uint64_t address,
                                            bool interrupted)
{
    (void)interrupted; // DWARF has a rule for every instruction
    if (!image->cfi_read)
        image->cfi = dwarf_getcfi_elf(image->elf);
    image->cfi_read = true;
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (image->cfi && dwarf_cfi_addrframe(image->cfi, address, &frame) == 0) {
        if (malloc_usable_size(frame) <= LARGEST_FRAME)
            return read_rule(frame);
        // libdw fills a table up to the highest register that it meets, and would at each address.
        dwarf_cfi_end(image->cfi);
        image->cfi = NULL;
    }
    bool is_entry = image->entry && address - image->entry < ENTRY_CODE_SIZE;
    return (struct unwind_rule){is_entry ? UNWIND_ROOT : UNWIND_UNKNOWN};
}

struct span native_image_of_kernel(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return span_of(header,
                   header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0);
}
