// See "The MSF File Format" and "The PDB Info Stream" in LLVM's documentation.
#include "formats/windows_pdb_id.h"

enum {
    BLOCK_SIZE_AT = 32,
    BLOCK_COUNT_AT = 40,
    BLOCK_MAP_AT = 52,
    GUID_AT = 12
};

struct directory {
    struct span file;
    uint64_t block_size, block_map;
};

// Gives UINT32_MAX for a word that is not there.
static uint64_t word_at(struct span file, uint64_t offset)
{
    struct cursor in = cursor_at(file, offset);
    uint32_t word = cursor_u32(&in);
    return in.failed ? UINT32_MAX : word;
}

static uint64_t directory_word(const struct directory *directory, uint64_t index)
{
    uint64_t size = directory->block_size, offset = index * sizeof(uint32_t);
    uint64_t block =
        word_at(directory->file, directory->block_map * size + offset / size * sizeof(uint32_t));
    return word_at(directory->file, block * size + offset % size);
}

bool windows_pdb_read_guid(struct span bytes, uint8_t guid[PE_GUID_SIZE], struct error *error)
{
    struct cursor in = cursor_of(bytes);
    struct directory directory = {bytes, word_at(bytes, BLOCK_SIZE_AT),
                                  word_at(bytes, BLOCK_MAP_AT)};
    if (!cursor_accept(&in, span_of_string("Microsoft C/C++ MSF 7.00\r\n")) ||
        !directory.block_size)
        return error_set(error, "it is not a Windows PDB");
    // The count of streams, the size of each, and then their blocks. The GUID is in the second.
    uint64_t first_size = directory_word(&directory, 1), size = directory.block_size;
    uint64_t skipped = first_size == UINT32_MAX ? 0 : (first_size + size - 1) / size;
    uint64_t block = directory_word(&directory, 1 + directory_word(&directory, 0) + skipped);
    in = cursor_at(bytes, block * size + GUID_AT);
    cursor_copy(&in, PE_GUID_SIZE, guid);
    return (!in.failed && word_at(bytes, BLOCK_COUNT_AT) * size <= bytes.size) ||
           error_set(error, "it is damaged or cut short");
}
