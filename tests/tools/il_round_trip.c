// Passes every method body of the given assemblies through the rewriter, and prints their number.
#include "recorder/instrument/module.h"
#include "support/il_check.h"

static size_t bodies, failures;

static void check_module(const struct guest_module *module)
{
    struct il_body body CLEANUP(il_body_deinit) = {0};
    for (uint32_t row = 1; row <= metadata_row_count(module->metadata, TABLE_METHOD_DEF); row++) {
        struct span bytes = guest_module_body(module, row);
        struct error error;
        if (!bytes.size)
            continue;
        const char *problem =
            il_body_decode(bytes, &body, &error) ? il_check(&body) : error.message;
        if (problem)
            fprintf(stderr, "%s, method %u: %s\n", module->name, row, problem);
        failures += problem != NULL;
        bodies++;
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct mapped_file file;
        if (!mapped_file_init(&file, argv[i], NULL))
            return 2;
        struct guest_module *module = guest_module_open(argv[i], file.bytes);
        if (module)
            check_module(module);
        guest_module_close(module);
        mapped_file_deinit(&file);
    }
    printf("%zu\n", bodies);
    return failures > 0;
}
