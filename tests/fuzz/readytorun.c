// The input is given to `symbols create`, with the assemblies that it refers to in `others`.
#include "base/table.h"
#include "support/exercise_image.h"
#include "support/fuzz.h"
#include "support/memory_file.h"
#include "symbols/symbol_files.h"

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
    AUTO_ARRAY const char **folders = NULL;
    arrput(folders, "others");
    struct image_set set CLEANUP(image_set_deinit);
    image_set_init(&set, as_file(span_of(data, size)), folders, &(struct search_path){0});
    // The last byte is padding in every seed.
    make_symbols(&set, size && data[size - 1] & 1 ? SYMBOLS_R2RMAP : SYMBOLS_PDB);
    return 0;
}
