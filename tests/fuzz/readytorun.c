// The input is given to `symbols create`, with the assemblies that it refers to in `others`.
#include "base/table.h"
#include "support/exercise_image.h"
#include "support/fuzz.h"
#include "symbols/symbol_files.h"
#include <sys/mman.h>
#include <unistd.h>

static void make_symbols(struct image_set *set, enum symbol_format format)
{
    array_each (input, set->inputs) {
        struct set_image *holder = image_set_code_holder(set, *input, NULL);
        if (!holder)
            continue;
        exercise_code(holder->image, managed_image_readytorun(holder->image, NULL));
        struct made_symbols made CLEANUP(made_symbols_deinit);
        struct error error;
        made_symbols_init(&made, set, holder, format, &error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("image", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
    AUTO_ARRAY const char **folders = NULL;
    arrput(folders, "others");
    struct image_set set CLEANUP(image_set_deinit);
    image_set_init(&set, path, folders, &(struct search_path){0});
    // The last byte is padding in every seed.
    make_symbols(&set, size && data[size - 1] & 1 ? SYMBOLS_R2RMAP : SYMBOLS_PDB);
    close(file);
    return 0;
}
