#include "formats/inline_tree.h"

#include "formats/il_map.h"

struct inline_reader inline_reader_of(struct span bytes)
{
    struct inline_reader reader = {
        {cursor_of(bytes)}, .node.il_offset = IL_MAP_PROLOG, .mapping.il_offset = IL_MAP_PROLOG};
    reader.nodes_left = bit_reader_nibbles(&reader.bits);
    reader.mappings_left = bit_reader_nibbles(&reader.bits);
    return reader;
}

// A change is its size, with the sign in the lowest bit.
static uint32_t read_changed(struct bit_reader *bits, uint32_t previous)
{
    uint32_t change = bit_reader_nibbles(bits);
    return change & 1 ? previous - (change >> 1) : previous + (change >> 1);
}

bool inline_next_node(struct inline_reader *reader)
{
    if (reader->nodes_left == 0)
        return false;
    reader->nodes_left--;
    struct inline_node *node = &reader->node;
    node->method = bit_reader_bits(&reader->bits, 32);
    node->method |= (uint64_t)bit_reader_bits(&reader->bits, 32) << 32;
    node->il_offset = (int32_t)read_changed(&reader->bits, (uint32_t)node->il_offset);
    node->first_child = read_changed(&reader->bits, node->first_child);
    node->next_sibling = read_changed(&reader->bits, node->next_sibling);
    return !reader->bits.bytes.failed;
}

bool inline_next_mapping(struct inline_reader *reader)
{
    if (reader->mappings_left == 0)
        return false;
    reader->mappings_left--;
    struct inline_mapping *mapping = &reader->mapping;
    mapping->native_offset += bit_reader_nibbles(&reader->bits);
    mapping->node = read_changed(&reader->bits, mapping->node);
    mapping->il_offset = (int32_t)read_changed(&reader->bits, (uint32_t)mapping->il_offset);
    bit_reader_nibbles(&reader->bits); // the kind of boundary
    return !reader->bits.bytes.failed;
}
