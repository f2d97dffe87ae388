#include "cli/symbol_options.h"

#include "cli/input.h"
#include "views/names.h"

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

static uint32_t *choose_modules(const struct arguments *arguments, const struct profile *profile,
                                bool all, struct error *error)
{
    const char *pattern = option_value(arguments, "module", NULL);
    AUTO_FREE bool *sampled = xcalloc(arrlenu(profile->modules), sizeof *sampled);
    array_each (frame, profile->frames)
        sampled[profile->functions[frame->function].module] = true;
    uint32_t *chosen = NULL;
    for (int pass = 0; pass < (all ? 2 : 1); pass++) {
        for (uint32_t i = 1; i < arrlenu(profile->modules); i++) {
            const struct profile_module *module = &profile->modules[i];
            if (module->identity.kind != MODULE_LABEL && sampled[i] == (pass == 0) &&
                (!pattern || module_fits(profile, i, pattern)))
                arrput(chosen, i);
        }
    }
    if (!chosen)
        error_format(error, "the recording has no %smodule file%s%s", all ? "" : "sampled ",
                     pattern ? " whose name holds " : "", pattern ? pattern : "");
    return chosen;
}

bool chosen_modules_init(struct chosen_modules *chosen, const struct arguments *arguments, bool all,
                         struct error *error)
{
    *chosen = (struct chosen_modules){0};
    AUTO_ARRAY const char **paths = option_values(arguments, "symbol-path");
    search_path_init(&chosen->search, paths, arrlenu(paths));
    search_path_add_default_servers(&chosen->search);
    profile_init(&chosen->profile);
    if (profile_load(arguments->operands[0], &chosen->profile, error))
        chosen->indexes = choose_modules(arguments, &chosen->profile, all, error);
    search_path_add_programs(&chosen->search, &chosen->profile);
    return chosen->indexes != NULL;
}

void chosen_modules_deinit(struct chosen_modules *chosen)
{
    arrfree(chosen->indexes);
    search_path_deinit(&chosen->search);
    profile_deinit(&chosen->profile);
}
