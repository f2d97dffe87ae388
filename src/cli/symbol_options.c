#include "cli/symbol_options.h"

void symbolize_as_asked(const struct arguments *arguments, struct profile *profile,
                        enum symbol_detail detail, const char *function,
                        struct profile_symbols *symbols)
{
    AUTO_ARRAY const char **symbol_paths = option_values(arguments, "symbol-path");
    AUTO_ARRAY const char **source_paths = option_values(arguments, "source-path");
    struct symbolize_options options = {detail, symbol_paths, source_paths, function};
    profile_symbolize(profile, &options, symbols);
    array_each (warning, symbols->warnings)
        note("%s", *warning);
}
