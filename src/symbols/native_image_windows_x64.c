// A native PE file. Its addresses are RVAs, and its only names are those that it exports.
#include "symbols/native_image.h"

#include "base/bisect.h"
#include "base/table.h"
#include "formats/machine_x64.h"
#include "formats/pe.h"
#include "symbols/demangle.h"

enum {
    // A function with no frame has no entry to tell where it ends.
    LONGEST_NAMED_LEAF = 64
};

struct native_image {
    struct pe_image pe;
    struct span functions;     // sorted entries of the exception table
    struct pe_export *exports; // stb_ds array, sorted
    uint32_t thread_start[2], exception_dispatcher;
};

struct fragment {
    struct runtime_function own;
    uint32_t first_start; // of the whole function
    struct span chain[LONGEST_UNWIND_CHAIN];
    size_t chain_length;
};

// Of several names for one address, the last is used: Nt before Zw, and C's plain names.
static int compare_exports(const void *first, const void *second)
{
    const struct pe_export *a = first, *b = second;
    return a->rva != b->rva ? compare_u64(a->rva, b->rva) : strcmp(b->name, a->name);
}

static bool is_readytorun(const struct pe_image *pe)
{
    struct pe_cli_header cli;
    return (pe_read_cli_header(pe, &cli, NULL) && cli.native_header.rva) ||
           pe_find_export(pe, "RTR_HEADER");
}

struct native_image *native_image_open(struct span bytes)
{
    struct pe_image pe;
    if (!pe_init(&pe, bytes, PE_FLAT, NULL) || pe.machine != PE_MACHINE_X64 || is_readytorun(&pe))
        return NULL;
    struct native_image *image = xcalloc(1, sizeof *image);
    *image = (struct native_image){pe, pe_bytes(&pe, pe.directories[PE_EXCEPTIONS]),
                                   .thread_start = {pe_find_export(&pe, "RtlUserThreadStart"),
                                                    pe_find_export(&pe, "BaseThreadInitThunk")},
                                   pe_find_export(&pe, "KiUserExceptionDispatcher")};
    struct pe_export export;
    for (uint32_t i = 0; pe_export_at(&pe, i, &export); i++)
        arrput(image->exports, export);
    array_sort(image->exports, compare_exports);
    return image;
}

void native_image_close(struct native_image *image)
{
    if (image)
        arrfree(image->exports);
    free(image);
}

bool native_image_segment(const struct native_image *image, uint64_t offset, uint64_t size,
                          struct native_segment *segment)
{
    for (uint32_t i = 0; i < image->pe.section_count; i++) {
        struct pe_section section = pe_section_at(&image->pe, i);
        if ((section.characteristics & PE_SECTION_EXECUTABLE) && size &&
            section.file_offset == offset) {
            *segment = (struct native_segment){section.range.rva, offset,
                                               pe_bytes_from(&image->pe, section.range.rva)};
            return true;
        }
    }
    return false;
}

// Threads begin in two known functions, and every function has a rule, so no guess is needed.
bool native_image_is_c_library(struct native_image *image)
{
    (void)image;
    return false;
}

static struct runtime_function entry_at(const struct native_image *image, size_t index)
{
    struct cursor table = cursor_at(image->functions, index * runtime_function_size);
    return machine_read_function(&table, image->pe.bytes);
}

// The last entry that starts at or before the address; zeros when there is none.
static struct runtime_function entry_before(const struct native_image *image, uint64_t address)
{
    size_t count = bisect(i, image->functions.size / runtime_function_size,
                          entry_at(image, i).start <= address);
    return count ? entry_at(image, count - 1) : (struct runtime_function){0};
}

static bool find_fragment(const struct native_image *image, uint64_t address,
                          struct fragment *fragment)
{
    struct runtime_function entry = entry_before(image, address);
    if (address >= entry.end)
        return false;
    *fragment = (struct fragment){entry};
    for (bool goes_on = true; goes_on && fragment->chain_length < LONGEST_UNWIND_CHAIN;) {
        struct span bytes = pe_bytes_from(&image->pe, entry.unwind_data & ~1U);
        // An odd address is that of another entry, whose data this one shares.
        if (entry.unwind_data & 1) {
            struct cursor shared = cursor_of(bytes);
            entry = machine_read_function(&shared, image->pe.bytes);
            bytes = pe_bytes_from(&image->pe, entry.unwind_data);
            if (!fragment->chain_length)
                fragment->chain[fragment->chain_length++] = span_of("\1\0\0\0", 4); // no prolog
        }
        fragment->first_start = entry.start;
        fragment->chain[fragment->chain_length++] = machine_unwind_data(bytes);
        goes_on = machine_chained_function(bytes, &entry);
    }
    return true;
}

static const struct pe_export *export_before(const struct native_image *image, uint64_t address)
{
    size_t count = bisect(i, arrlenu(image->exports), image->exports[i].rva <= address);
    return count ? &image->exports[count - 1] : NULL;
}

struct native_function native_image_function(struct native_image *image, uint64_t address)
{
    struct fragment fragment;
    if (find_fragment(image, address, &fragment))
        return (struct native_function){fragment.first_start};
    const struct pe_export *export = export_before(image, address);
    if (export && export->rva >= entry_before(image, address).end &&
        address - export->rva < LONGEST_NAMED_LEAF)
        return (struct native_function){export->rva};
    return (struct native_function){
        address, machine_is_import_thunk(pe_bytes_from(&image->pe, (uint32_t)address))};
}

bool native_image_name(struct native_image *image, uint64_t address, struct buffer *name)
{
    uint64_t start = native_image_function(image, address).start;
    const struct pe_export *export = export_before(image, start);
    if (!export || export->rva != start)
        return false;
    demangle(export->name, name);
    return true;
}

// A jump to another fragment of the function looks like a tail call, but leaves the frame in place.
static bool jumps_within(const struct native_image *image, const struct fragment *fragment,
                         struct span code, uint32_t offset)
{
    int64_t target;
    struct fragment other;
    return machine_jump_target(code, offset, &target) &&
           find_fragment(image, fragment->own.start + (uint64_t)target, &other) &&
           other.first_start == fragment->first_start &&
           fragment->own.start + target != fragment->first_start;
}

struct unwind_rule native_image_unwind_rule(struct native_image *image, uint64_t address,
                                            bool interrupted)
{
    uint64_t start = native_image_function(image, address).start;
    if (start == image->thread_start[0] || start == image->thread_start[1])
        return (struct unwind_rule){UNWIND_ROOT};
    if (start == image->exception_dispatcher)
        return (struct unwind_rule){UNWIND_SIGNAL};
    struct fragment fragment;
    // A leaf. Hand-written ones may push, so its caller is sought as a stub's is.
    if (!find_fragment(image, address, &fragment))
        return (struct unwind_rule){UNWIND_UNKNOWN};
    struct span code = pe_bytes(
        &image->pe, (struct pe_range){fragment.own.start, fragment.own.end - fragment.own.start});
    uint32_t offset = (uint32_t)(address - fragment.own.start);
    return machine_chained_unwind_rule(
        fragment.chain, fragment.chain_length, code, offset + !interrupted,
        interrupted && !jumps_within(image, &fragment, code, offset));
}

struct span native_image_of_kernel(void)
{
    return (struct span){0};
}
