// The limits in docs/limits.md that no real input of a practical size reaches.
#include "base/table.h"
#include "formats/code_symbols.h"
#include "formats/inflate.h"
#include "formats/portable_pdb.h"
#include "il/body.h"
#include "il/header.h"
#include "support/caps.h"

static void assert_refused(bool succeeded, const struct error *error, const char *words)
{
    assert_false(succeeded);
    if (!strstr(error->message, words))
        fail_msg("%s", error->message);
}

static void compressed_files_have_a_largest_size(void **state)
{
    (void)state;
    struct span empty = span_of("\3\0", 2);
    struct error error;
    AUTO_BUFFER struct buffer out = {0};
    assert_refused(inflate_exactly(empty, INT32_MAX, &out, &error), &error, "damaged");
    assert_refused(inflate_exactly(empty, 2U << 30, &out, &error), &error, "limit of 2 GiB");
    struct portable_pdb pdb;
    assert_refused(portable_pdb_init_embedded(&pdb, empty, 1 << 30, &error), &error, "damaged");
    assert_refused(portable_pdb_init_embedded(&pdb, empty, (1 << 30) + 1, &error), &error,
                   "limit of 1 GiB");
}

// Its code is `size` bytes of long constants, then no-ops, then a return.
static bool decode_body_of_size(uint32_t size, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_append(&bytes, (uint32_t[]){0x83003, size, 0}, IL_FAT_HEADER_SIZE);
    uint8_t *code = memset(buffer_extend(&bytes, size), IL_NOP, size);
    memset(code, IL_LDC_I8, size - 16);
    code[size - 1] = IL_RET;
    struct il_body body CLEANUP(il_body_deinit) = {0};
    return il_body_decode(buffer_span(&bytes), &body, error);
}

static void a_method_has_at_most_16_mib_of_il(void **state)
{
    (void)state;
    struct error error;
    assert_true(decode_body_of_size(16 << 20, &error));
    assert_refused(decode_body_of_size((16 << 20) + 1, &error), &error, "larger than 16 MiB");
}

static bool write_pdb_with_files(uint32_t count, struct error *error)
{
    CLEANUP(arena_deinit) struct arena names = {0};
    AUTO_ARRAY struct code_file *files = NULL;
    for (uint32_t i = 0; i < count; i++) {
        AUTO_FREE char *name = xasprintf("%u.cs", i);
        arrput(files, ((struct code_file){arena_string(&names, name), ""}));
    }
    AUTO_BUFFER struct buffer out = {0};
    return windows_pdb_write(&(struct code_symbols){.files = files},
                             &(struct r2r_image){.pe = &(struct pe_image){.layout = PE_FLAT}},
                             &(struct pe_codeview){"a.ni.pdb"}, &out, error);
}

static void a_windows_pdb_has_at_most_65535_files(void **state)
{
    (void)state;
    struct error error;
    assert_true(write_pdb_with_files(65535, &error));
    assert_refused(write_pdb_with_files(65536, &error), &error, "over 65535 source files");
}

int main(void)
{
    const struct CMUnitTest tests[] = {capped_unit_test(compressed_files_have_a_largest_size),
                                       capped_unit_test(a_method_has_at_most_16_mib_of_il),
                                       capped_unit_test(a_windows_pdb_has_at_most_65535_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
