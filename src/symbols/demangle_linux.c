#include "symbols/demangle.h"

#include "base/text.h"
#include <dlfcn.h>

typedef char *demangler(const char *symbol, char *storage, size_t *size, int *status);

// Linking the C++ library would slow every start. It is there wherever .NET runs.
static demangler *find_demangler(void)
{
    static demangler *found;
    static bool sought;
    if (!sought) {
        sought = true;
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        found = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
    }
    return found;
}

void demangle(const char *symbol, struct buffer *name)
{
    AUTO_FREE char *bare = xasprintf("%.*s", (int)strcspn(symbol, "@"), symbol); // no version
    demangler *convert = text_starts_with(bare, "_Z") ? find_demangler() : NULL;
    int status;
    AUTO_FREE char *readable = convert ? convert(bare, NULL, NULL, &status) : NULL;
    buffer_string(name, readable ? readable : bare);
}
