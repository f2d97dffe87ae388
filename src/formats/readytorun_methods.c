// Which method each function of a ReadyToRun image belongs to. The image only maps methods to
// functions, so the index here turns its two tables of entry points around.
#include "base/bisect.h"
#include "base/memory.h"
#include "formats/debug_chunks.h"
#include "formats/native_format.h"
#include "formats/readytorun.h"
#include "formats/signature.h"

enum {
    HAS_METHOD_ARGUMENTS = 0x04,
    HAS_SLOT = 0x08,
    HAS_MEMBER_REF = 0x10,
    HAS_CONSTRAINT = 0x20,
    HAS_OWNER_TYPE = 0x40,
    HAS_MODULE = 0x80,
    IS_ASYNC_VARIANT = 0x100,
    MAX_SIGNATURE_SIZE = 16384,
    FIRST_PACKED_VERSION = 16
};

enum owner_kind {
    OWNER_NONE,
    OWNER_DEFINITION, // `value` is a MethodDef row of `component`
    OWNER_INSTANCE,   // `value` is the offset of a signature among the instance entry points
    OWNER_PART        // `value` is the method's first function
};

struct r2r_owner {
    uint32_t value;
    uint32_t kind : 2;
    uint32_t component : 27;
    uint32_t form : 3;
};

static struct r2r_types read_types(struct cursor *signature, uint32_t module)
{
    struct r2r_types types = {.count = cursor_compressed(signature), .module = module};
    struct cursor start = *signature;
    for (uint32_t i = 0; i < types.count && !signature->failed; i++)
        signature_skip_type(signature);
    types.bytes = cursor_bytes(&start, signature->position - start.position);
    return types;
}

// Gives the module that defines the type.
static uint32_t read_owner_type(struct cursor *signature, uint32_t module,
                                struct r2r_types *arguments)
{
    if (cursor_peek(signature) == ELEMENT_MODULE) {
        cursor_skip(signature, 1);
        module = cursor_compressed(signature);
    }
    int element = cursor_peek(signature);
    cursor_skip(signature, element == ELEMENT_GENERIC_INSTANCE);
    signature_skip_type(signature);
    if (element == ELEMENT_GENERIC_INSTANCE)
        *arguments = read_types(signature, R2R_OWN_MODULE);
    else if (element != ELEMENT_CLASS && element != ELEMENT_VALUE_TYPE)
        return (uint32_t)R2R_CORE_LIBRARY;
    return module;
}

static void read_method_signature(struct cursor *table, struct r2r_method *method)
{
    struct cursor signature = *table;
    signature.bytes.size = min_u64(signature.bytes.size, signature.position + MAX_SIGNATURE_SIZE);
    uint32_t flags = cursor_compressed(&signature);
    uint32_t context = flags & HAS_MODULE ? cursor_compressed(&signature) : R2R_OWN_MODULE;
    method->module = context;
    method->form = flags & IS_ASYNC_VARIANT ? FORM_VARIANT : FORM_ORDINARY;
    if (flags & HAS_OWNER_TYPE) {
        uint32_t owner_module = read_owner_type(&signature, context, &method->class_arguments);
        if (!(flags & HAS_MEMBER_REF))
            method->module = owner_module;
    }
    method->token = token_of(flags & HAS_MEMBER_REF ? TABLE_MEMBER_REF : TABLE_METHOD_DEF,
                             cursor_compressed(&signature));
    if (flags & HAS_METHOD_ARGUMENTS)
        method->method_arguments = read_types(&signature, context);
    if (flags & HAS_CONSTRAINT)
        signature_skip_type(&signature);
    if (signature.failed || (flags & HAS_SLOT))
        cursor_fail(table);
    cursor_seek(table, signature.position);
}

// An entry point is a function's number, above one or two bits that concern its fixups.
static void add_entry_point(struct r2r_image *image, struct cursor entry, struct r2r_owner owner)
{
    uint32_t number = native_unsigned(&entry);
    uint32_t function = number >> (number & 1 ? 2 : 1);
    if (!entry.failed && function < image->function_count)
        image->owners[function] = owner;
    else if (!entry.failed || owner.kind == OWNER_INSTANCE) // a MethodDef need not have code
        image->has_bad_entry_point = true;
}

static void index_definitions(struct r2r_image *image)
{
    // Components of a damaged image could all claim one large table.
    uint64_t budget = image->pe->bytes.size;
    for (uint32_t component = 0; component < max_u64(image->component_count, 1); component++) {
        struct native_array entries =
            native_array_of(r2r_component_section(image, component, R2R_METHOD_ENTRY_POINTS));
        for (uint32_t i = 0; i < entries.count && budget; i++, budget--)
            add_entry_point(image, native_array_get(&entries, i),
                            (struct r2r_owner){i + 1, OWNER_DEFINITION, component});
    }
}

static void index_instances(struct r2r_image *image)
{
    struct span section = r2r_section(image, R2R_INSTANCE_ENTRY_POINTS);
    struct native_hashtable table = native_hashtable_of(section);
    size_t base = section.size - table.entries.bytes.size;
    uint64_t read = 0; // entries do not overlap, except in a damaged image
    for (struct cursor entry; read <= section.size && native_hashtable_next(&table, &entry);) {
        size_t start = entry.position;
        struct r2r_method method = {0};
        read_method_signature(&entry, &method);
        add_entry_point(
            image, entry,
            (struct r2r_owner){(uint32_t)(base + start), OWNER_INSTANCE, 0, method.form});
        if (method.form == FORM_VARIANT && method.module == R2R_OWN_MODULE)
            word_table_put(&image->variants, method.token, true);
        read += entry.failed ? MAX_SIGNATURE_SIZE : entry.position - start;
    }
}

// The routine that resumes a variant follows its funclets, and has no entry point either. But
// unlike them it has debug information. In an image stripped of that, its alignment mostly leaves a
// gap.
static bool stands_alone(const struct r2r_image *image, uint32_t function)
{
    struct native_array debug_info = native_array_of(image->debug_info);
    struct pe_range before = r2r_function_range(image, function - 1);
    return !native_array_get(&debug_info, function).failed ||
           r2r_function_range(image, function).rva != before.rva + before.size;
}

static struct r2r_owner owner_by_position(const struct r2r_image *image, uint32_t function)
{
    struct r2r_owner before = image->owners[function - 1];
    uint32_t first = before.kind == OWNER_PART ? before.value : function - 1;
    struct r2r_owner method = image->owners[first];
    if (method.form != FORM_VARIANT || !stands_alone(image, function))
        return (struct r2r_owner){first, OWNER_PART};
    method.form = FORM_RESUMPTION;
    return method;
}

static void build_index(struct r2r_image *image)
{
    struct r2r_owner *owners = xcalloc(image->function_count, sizeof *owners);
    image->owners = owners;
    index_definitions(image);
    index_instances(image);
    for (struct cursor pairs = cursor_of(image->hot_cold_map); cursor_remaining(&pairs);) {
        uint32_t cold = cursor_u32(&pairs), hot = cursor_u32(&pairs);
        if (hot < cold && cold < image->function_count)
            owners[cold] = (struct r2r_owner){hot, OWNER_PART};
    }
    for (uint32_t i = 1; i < image->function_count; i++)
        if (owners[i].kind == OWNER_NONE && owners[i - 1].kind != OWNER_NONE)
            owners[i] = owner_by_position(image, i);
}

// The count of the method's functions that lie together from `start` on.
static uint32_t count_run(const struct r2r_image *image, uint32_t start, uint32_t first_function,
                          uint32_t limit)
{
    uint32_t count = 1;
    // Galloping keeps this quick in a method with thousands of handlers.
    for (uint32_t step = 1; step;) {
        uint64_t last = (uint64_t)start + count + step - 1;
        bool belongs = last < limit && image->owners[last].kind == OWNER_PART &&
                       image->owners[last].value == first_function;
        count += belongs ? step : 0;
        step = belongs ? step * 2 : step / 2;
    }
    return count;
}

// The map is sorted pairs of a cold part's first function and its method's. Gives 0 for none.
static uint32_t find_cold_part(const struct r2r_image *image, uint32_t hot)
{
    struct cursor pair;
    size_t index =
        bisect(i, image->hot_cold_map.size / 8,
               (pair = cursor_at(image->hot_cold_map, i * 8 + 4), cursor_u32(&pair) < hot));
    pair = cursor_at(image->hot_cold_map, index * 8);
    uint32_t cold = cursor_u32(&pair);
    return cursor_u32(&pair) == hot && hot < cold && cold < image->function_count ? cold : 0;
}

static void find_parts(const struct r2r_image *image, struct r2r_method *method)
{
    uint32_t first = method->first_function, cold = find_cold_part(image, first);
    method->first_cold_function = cold;
    method->hot_count = count_run(image, first, first, cold ? cold : image->function_count);
    method->cold_count = cold ? count_run(image, cold, first, image->function_count) : 0;
}

bool r2r_function_method(struct r2r_image *image, uint32_t function, struct r2r_method *method)
{
    *method = (struct r2r_method){0};
    if (function >= image->function_count)
        return false;
    if (!image->owners)
        build_index(image);
    if (image->owners[function].kind == OWNER_PART)
        function = image->owners[function].value;
    method->first_function = function;
    find_parts(image, method);

    struct r2r_owner owner = image->owners[function];
    if (owner.kind == OWNER_INSTANCE) {
        struct cursor entry = cursor_at(r2r_section(image, R2R_INSTANCE_ENTRY_POINTS), owner.value);
        read_method_signature(&entry, method);
        method->form = owner.form;
        return !entry.failed;
    }
    method->module =
        image->is_composite ? R2R_FIRST_COMPONENT_MODULE + owner.component : R2R_OWN_MODULE;
    method->token = token_of(TABLE_METHOD_DEF, owner.value);
    return owner.kind == OWNER_DEFINITION;
}

bool r2r_check_functions(struct r2r_image *image, struct error *error)
{
    if (!image->owners)
        build_index(image);
    uint64_t end = 0;
    for (uint32_t i = 0; i < image->function_count; i++) {
        struct pe_range range = r2r_function_range(image, i);
        if (range.rva < end || !pe_bytes(image->pe, range).size ||
            image->owners[i].kind == OWNER_NONE || image->has_bad_entry_point)
            return error_set(error, "the file is damaged: its table of methods is not valid");
        end = (uint64_t)range.rva + range.size;
    }
    return true;
}

bool r2r_has_code(const struct r2r_image *image, uint32_t component, uint32_t token)
{
    struct native_array entries =
        native_array_of(r2r_component_section(image, component, R2R_METHOD_ENTRY_POINTS));
    return !native_array_get(&entries, token_row(token) - 1).failed;
}

bool r2r_has_variant(struct r2r_image *image, uint32_t token)
{
    if (!image->owners)
        build_index(image);
    return word_table_get(&image->variants, token);
}

uint32_t r2r_native_offset(const struct r2r_image *image, const struct r2r_method *method,
                           uint32_t rva)
{
    uint32_t start = r2r_function_range(image, method->first_function).rva;
    uint32_t cold_start = r2r_function_range(image, method->first_cold_function).rva;
    if (!method->cold_count || rva < cold_start)
        return rva - start;
    struct pe_range last_hot =
        r2r_function_range(image, method->first_function + method->hot_count - 1);
    return last_hot.rva + last_hot.size - start + (rva - cold_start);
}

static struct span find_bounds(const struct r2r_image *image, uint32_t first_function)
{
    struct native_array methods = native_array_of(image->debug_info);
    struct bit_reader header = {native_array_get(&methods, first_function)};
    // Methods with the same information share it: a number above zero says how far back it lies.
    size_t start = header.bytes.position;
    uint32_t distance = native_unsigned(&header.bytes);
    if (distance)
        cursor_seek(&header.bytes, (uint64_t)start - distance);
    if (image->major_version >= R2R_FIRST_ASYNC_VERSION) {
        struct span chunks[CHUNK_COUNT];
        debug_chunks_read(&header.bytes, chunks);
        return chunks[CHUNK_BOUNDS];
    }
    uint32_t size = bit_reader_nibbles(&header);
    bit_reader_nibbles(&header); // the size of the variables' locations
    return cursor_bytes(&header.bytes, size);
}

void r2r_read_il_map(const struct r2r_image *image, uint32_t first_function,
                     struct il_map_entry **entries)
{
    enum il_map_encoding encoding = image->major_version >= R2R_FIRST_ASYNC_VERSION
                                        ? IL_MAP_PACKED_ASYNC
                                    : image->major_version >= FIRST_PACKED_VERSION ? IL_MAP_PACKED
                                                                                   : IL_MAP_NIBBLES;
    il_map_decode(find_bounds(image, first_function), encoding, entries);
}
