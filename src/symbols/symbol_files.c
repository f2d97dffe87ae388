#include "symbols/symbol_files.h"

#include "base/table.h"
#include "base/text.h"
#include "formats/code_symbols.h"
#include "formats/hex.h"
#include "formats/namesakes.h"
#include "symbols/digest.h"

struct collector {
    struct image_set *set;
    struct managed_image *image;
    struct r2r_image *r2r;
    struct made_symbols *made;
    struct code_symbols code;
    bool wants_lines;
    struct il_map_entry *il_map; // stb_ds array
    struct {
        const char *key;
        uint32_t value;
    } * file_indexes; // stb_ds table
    struct buffer name, printable;
};

static void collector_deinit(struct collector *collector)
{
    arrfree(collector->code.symbols);
    arrfree(collector->code.lines);
    arrfree(collector->code.files);
    arena_deinit(&collector->code.arena);
    arrfree(collector->il_map);
    shfree(collector->file_indexes);
    buffer_deinit(&collector->name);
    buffer_deinit(&collector->printable);
}

static uint32_t file_index(struct collector *collector, const struct source_line *line)
{
    ptrdiff_t known = shgeti(collector->file_indexes, line->file);
    if (known >= 0)
        return collector->file_indexes[known].value;
    uint32_t index = (uint32_t)arrlenu(collector->code.files);
    arrput(collector->code.files, ((struct code_file){line->file, line->file_hash}));
    shput(collector->file_indexes, line->file, index);
    return index;
}

// `base` is the native offset at which the symbol starts in its method.
static void collect_lines(struct collector *collector, const struct precompiled_code *code,
                          uint32_t base, struct code_symbol *symbol)
{
    struct source_line source;
    if (!image_set_find_line(collector->set, code, 0, &source))
        return;
    managed_image_il_map(collector->image, code, &collector->il_map);
    const struct il_map_entry *map = collector->il_map;
    size_t count = arrlenu(map);
    for (size_t i = 0; i < count; i++) {
        uint32_t start = i ? (uint32_t)max_u64(map[i].native_offset, base) : base;
        bool is_empty = i + 1 < count && map[i + 1].native_offset <= start;
        if (is_empty || start - base >= symbol->range.size ||
            !image_set_find_line(collector->set, code, map[i].il_offset, &source))
            continue;
        struct code_line line = {start - base, file_index(collector, &source), source.line};
        const struct code_line *last = symbol->line_count ? &arrlast(collector->code.lines) : NULL;
        if (!last || last->line != line.line || last->file != line.file) {
            arrput(collector->code.lines, line);
            symbol->line_count++;
        }
    }
}

static const char *name_code(struct collector *collector, const struct precompiled_code *code,
                             enum name_form form)
{
    buffer_truncate(&collector->name, 0);
    managed_image_code_name(collector->image, code, form, &collector->name);
    return buffer_text(&collector->name);
}

static struct span collect_name(struct collector *collector, const char *text)
{
    buffer_truncate(&collector->printable, 0);
    text_append_printable(&collector->printable, text);
    struct span name = buffer_span(&collector->printable);
    return span_of(arena_copy(&collector->code.arena, name), name.size);
}

// Other tools sum by name. `functions` has each symbol's first.
static void qualify_namesakes(struct collector *collector, const uint32_t *functions)
{
    struct code_symbol *symbols = collector->code.symbols;
    struct arena *arena = &collector->code.arena;
    struct word_table uses = {0};
    for (size_t i = 0; i < arrlenu(symbols); i++)
        if (memchr(symbols[i].name.data, '<', symbols[i].name.size))
            namesakes_note(&uses, word_hash(symbols[i].name), 2 + i);
    AUTO_ARRAY size_t *repeated = NULL;
    AUTO_ARRAY const char **names = NULL;
    AUTO_ARRAY const char **full_names = NULL;
    for (size_t i = 0; i < arrlenu(symbols); i++) {
        struct precompiled_code code;
        if (!namesakes_share(&uses, word_hash(symbols[i].name)) ||
            !managed_image_function_code(collector->image, functions[i], &code))
            continue;
        struct span full_name = span_of_string(name_code(collector, &code, NAME_FULL));
        arrput(repeated, i);
        arrput(names, (const char *)symbols[i].name.data);
        arrput(full_names, arena_copy(arena, full_name));
    }
    namesakes_resolve(names, full_names, arrlenu(names), arena);
    for (size_t i = 0; i < arrlenu(repeated); i++)
        if (names[i] != (const char *)symbols[repeated[i]].name.data)
            symbols[repeated[i]].name = collect_name(collector, names[i]);
    word_table_deinit(&uses);
}

static void collect(struct collector *collector)
{
    AUTO_ARRAY uint32_t *functions = NULL;
    const struct r2r_image *r2r = collector->r2r;
    for (uint32_t function = 0; function < r2r->function_count; function++) {
        struct r2r_method method;
        struct precompiled_code code;
        if (!r2r_function_method(collector->r2r, function, &method) ||
            !managed_image_function_code(collector->image, function, &code))
            continue;
        bool is_hot = function == method.first_function;
        if (!is_hot && function != method.first_cold_function)
            continue;
        arrput(functions, function);
        function += (is_hot ? method.hot_count : method.cold_count) - 1;
        struct pe_range last = r2r_function_range(r2r, function);
        struct code_symbol symbol = {
            .range = {code.function.rva, last.rva + last.size - code.function.rva},
            .name = collect_name(collector, name_code(collector, &code, NAME_SHORT)),
            .first_line = (uint32_t)arrlenu(collector->code.lines)};
        if (collector->wants_lines)
            collect_lines(collector, &code, r2r_native_offset(r2r, &method, symbol.range.rva),
                          &symbol);
        arrput(collector->code.symbols, symbol);
        collector->made->method_count += is_hot;
        collector->made->methods_with_lines += is_hot && symbol.line_count;
        collector->made->methods_with_tokens +=
            is_hot && (!code.definer || strstr((const char *)symbol.name.data, "!0x"));
    }
    qualify_namesakes(collector, functions);
}

// The name that the image gives its symbol file, or else one made from its own.
static char *file_name(const struct set_image *file, const char *stated, const char *extension)
{
    if (stated && wanted_name_is_plain(path_file_name(stated)))
        return xstrdup(path_file_name(stated));
    const char *name = path_file_name(file->path), *dot = strrchr(name, '.');
    return xasprintf("%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name, extension);
}

// An image that names no symbol file of this kind is identified by its contents.
static void identify(const struct set_image *file, const uint8_t *stated, uint8_t *id)
{
    if (stated) {
        memcpy(id, stated, PE_GUID_SIZE);
        return;
    }
    AUTO_BUFFER struct buffer hex = {0};
    AUTO_BUFFER struct buffer hash = {0};
    digest_compute(span_of_string("SHA256"), &file->bytes, 1, &hex);
    append_unhexed(buffer_text(&hex), &hash);
    struct cursor bytes = cursor_of(buffer_span(&hash));
    cursor_copy(&bytes, PE_GUID_SIZE, id);
}

static bool make_pdb(struct collector *collector, const struct set_image *file, struct error *error)
{
    const struct pe_codeview *stated = &managed_image_debug_info(file->image)->native_pdb;
    AUTO_FREE char *name = file_name(file, stated->path, ".ni.pdb");
    struct pe_codeview identity = {.path = name, .age = stated->path ? stated->age : 1};
    identify(file, stated->path ? stated->guid : NULL, identity.guid);

    struct buffer key = {0};
    struct cursor guid = cursor_of(span_of(identity.guid, sizeof identity.guid));
    buffer_printf(&key, "%s/%08X", name, cursor_u32(&guid));
    for (int i = 0; i < 2; i++)
        buffer_printf(&key, "%04X", cursor_u16(&guid));
    while (cursor_remaining(&guid))
        buffer_printf(&key, "%02X", cursor_u8(&guid));
    buffer_printf(&key, "%X/%s", identity.age, name);
    collector->made->key = key.data;
    return windows_pdb_write(&collector->code, collector->r2r, &identity,
                             &collector->made->contents, error) ||
           error_prefix(error, "%s", file->path);
}

static void make_r2rmap(struct collector *collector, const struct set_image *file)
{
    const struct pe_debug_info *debug = managed_image_debug_info(file->image);
    AUTO_FREE char *name = file_name(file, debug->perf_map_path, ".ni.r2rmap");
    uint8_t bytes[PE_GUID_SIZE];
    struct span signature = span_of(bytes, sizeof bytes);
    identify(file, debug->perf_map_signature.data, bytes);
    AUTO_BUFFER struct buffer hex = {0};
    buffer_hex(&hex, signature);
    collector->made->key = xasprintf("%s/r2rmap-v1-%s/%s", name, hex.data, name);
    r2rmap_write(&collector->code, collector->r2r, signature, &collector->made->contents);
}

bool made_symbols_init(struct made_symbols *made, struct image_set *set, struct set_image *file,
                       enum symbol_format format, struct error *error)
{
    *made = (struct made_symbols){0};
    CLEANUP(collector_deinit)
    struct collector collector = {.set = set,
                                  .image = file->image,
                                  .r2r = managed_image_readytorun(file->image, NULL),
                                  .made = made,
                                  .wants_lines = format == SYMBOLS_PDB};
    if (!r2r_check_functions(collector.r2r, error))
        return error_prefix(error, "%s", file->path);
    collect(&collector);
    if (format == SYMBOLS_PDB)
        return make_pdb(&collector, file, error);
    make_r2rmap(&collector, file);
    return true;
}

void made_symbols_deinit(struct made_symbols *made)
{
    free(made->key);
    buffer_deinit(&made->contents);
}
