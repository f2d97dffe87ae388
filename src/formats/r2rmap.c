// See docs/design/coreclr/botr/r2r-perfmap-format.md in dotnet/runtime.
#include "base/table.h"
#include "formats/code_symbols.h"

// The format numbers the names from 1, with 0 for any other.
static unsigned number_of(const char *name, const char *const *names, size_t count)
{
    for (unsigned i = 0; i < count; i++)
        if (!strcmp(name, names[i]))
            return i + 1;
    return 0;
}

void r2rmap_write(const struct code_symbols *code, const struct r2r_image *image,
                  struct span signature, struct buffer *out)
{
    static const char *const systems[] = {"windows", "linux", "osx", "freebsd", "netbsd", "sunos"};
    static const char *const processors[] = {"arm", "arm64", "x64", "x86"};
    buffer_string(out, "FFFFFFFF 00 ");
    for (size_t i = 0; i < signature.size; i++)
        buffer_printf(out, "%02X", signature.data[i]);
    buffer_printf(out, "\nFFFFFFFE 00 1\nFFFFFFFD 00 %u\nFFFFFFFC 00 %u\nFFFFFFFB 00 1\n",
                  number_of(image->os, systems, COUNT_OF(systems)),
                  number_of(image->processor, processors, COUNT_OF(processors)));
    array_each (symbol, code->symbols) {
        buffer_printf(out, "%08X %02X ", symbol->range.rva, symbol->range.size);
        buffer_append(out, symbol->name.data, symbol->name.size);
        buffer_u8(out, '\n');
    }
}
