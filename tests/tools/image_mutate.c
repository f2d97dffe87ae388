// image_mutate FILE ROUNDS: reads damaged copies of an image, and prints how many still opened.
// It also checks that the image reads the same when it is laid out as in memory.
#include "os/file.h"
#include "support/exercise_image.h"
#include "support/property.h"

static void list_code(struct span bytes, enum pe_layout layout, struct buffer *out)
{
    struct managed_image *image =
        managed_image_open(bytes, layout, (struct image_resolver){0}, NULL);
    if (!image)
        abort();
    buffer_string(out, managed_image_identity(image)->pdb_id);
    struct precompiled_code code;
    for (uint32_t function = 0; managed_image_function_code(image, function, &code); function++) {
        managed_image_code_name(image, &code, NAME_SHORT, out);
        uint32_t middle = code.function.rva + code.function.size / 2;
        buffer_printf(out, " %u %d\n", middle, managed_image_il_offset(image, &code, middle));
    }
    managed_image_close(image);
}

static bool reads_the_same_mapped(struct span file)
{
    struct pe_image pe;
    if (!pe_init(&pe, file, PE_FLAT, NULL))
        return false;
    AUTO_FREE uint8_t *memory = xcalloc(pe.size_of_image, 1);
    memcpy(memory, file.data, pe.size_of_headers);
    for (uint32_t i = 0; i < pe.section_count; i++) {
        struct pe_section section = pe_section_at(&pe, i);
        memcpy(memory + section.range.rva, file.data + section.file_offset,
               min_u64(section.file_size, section.range.size));
    }
    AUTO_BUFFER struct buffer flat = {0};
    AUTO_BUFFER struct buffer mapped = {0};
    list_code(file, PE_FLAT, &flat);
    list_code(span_of(memory, pe.size_of_image), PE_MAPPED, &mapped);
    return flat.size && span_equal(buffer_span(&flat), buffer_span(&mapped));
}

int main(int count, char **words)
{
    CLEANUP(mapped_file_deinit) struct mapped_file file = {0};
    if (count != 3 || !mapped_file_init(&file, words[1], NULL) ||
        !reads_the_same_mapped(file.bytes))
        return 1;
    struct prng prng = prng_seeded(2);
    unsigned opened = 0;
    for (unsigned long round = strtoul(words[2], NULL, 10); round; round--) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, file.bytes.data, file.bytes.size, &size);
        for (uint64_t more = prng_below(&prng, 40); more; more--)
            mutate_bytes(&prng, copy, size);
        opened += exercise_image(span_of(copy, size), PE_FLAT);
    }
    printf("%u\n", opened);
    return 0;
}
