#include "symbols/demangle.h"

#include <windows.h>
// After windows.h, which it needs.
#include <dbghelp.h>

void demangle(const char *symbol, struct buffer *name)
{
    char plain[MAX_SYM_NAME];
    bool is_decorated =
        *symbol == '?' && UnDecorateSymbolName(symbol, plain, sizeof plain, UNDNAME_NAME_ONLY);
    buffer_string(name, is_decorated ? plain : symbol);
}
