#include "views/html/page.h"
#include <zlib.h>

enum {
    // Higher levels take several times as long, and save little on columns of numbers.
    DEFLATE_LEVEL = 3
};

static const char payload_mark[] = "<!-- @PAYLOAD@ -->";

void page_init(struct page *page)
{
    *page = (struct page){0};
    json_open_object(&page->json, NULL);
    json_open_object(&page->directory, NULL);
}

void page_take_column(struct page *page, const char *group, const char *name,
                      struct page_column *column)
{
    AUTO_FREE char *key = xasprintf("%s.%s", group, name);
    json_open_object(&page->directory, key);
    json_put_number(&page->directory, "offset", page->columns.size);
    json_put_number(&page->directory, "length", column->length);
    json_close(&page->directory);
    buffer_append(&page->columns, buffer_text(&column->bytes), column->bytes.size);
    buffer_deinit(&column->bytes);
}

static void write_base64(struct span bytes, FILE *stream)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    AUTO_BUFFER struct buffer text = {0};
    char *next = buffer_extend(&text, (bytes.size + 2) / 3 * 4);
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = min_u64(3, bytes.size - at);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *next++ = (char)(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    fwrite(buffer_text(&text), 1, text.size, stream);
}

static void write_payload(struct span payload, FILE *stream)
{
    uLongf size = compressBound(payload.size);
    AUTO_FREE uint8_t *packed = xrealloc(NULL, size);
    // With that much room, it fails only when memory has run out.
    if (compress2(packed, &size, payload.data, payload.size, DEFLATE_LEVEL) != Z_OK)
        abort();
    fputs("<script id=\"payload\" type=\"application/octet-stream\">", stream);
    write_base64(span_of(packed, size), stream);
    fputs("</script>", stream);
}

void page_finish(struct page *page, const char *template, FILE *stream)
{
    json_close(&page->directory);
    json_put_raw(&page->json, "columns", buffer_text(&page->directory.text));
    json_close(&page->json);
    struct buffer *payload = &page->json.text;
    buffer_u8(payload, 0);
    buffer_append(payload, buffer_text(&page->columns), page->columns.size);

    const char *mark = strstr(template, payload_mark);
    fwrite(template, 1, (size_t)(mark - template), stream);
    write_payload(buffer_span(payload), stream);
    fputs(mark + strlen(payload_mark), stream);

    buffer_deinit(payload);
    buffer_deinit(&page->directory.text);
    buffer_deinit(&page->columns);
}

void page_tree_init(struct page_tree *tree)
{
    *tree = (struct page_tree){0};
    column_put(&tree->rise, 0);
    column_put(&tree->frame, 0);
}

uint32_t page_tree_add(struct page_tree *tree, uint32_t depth, uint32_t frame)
{
    column_put(&tree->rise, tree->depth + 1 - depth);
    column_put(&tree->frame, frame);
    tree->depth = depth;
    return (uint32_t)tree->frame.length - 1;
}

void page_take_tree(struct page *page, const char *group, struct page_tree *tree)
{
    page_take_column(page, group, "rise", &tree->rise);
    page_take_column(page, group, "frame", &tree->frame);
}
