#include "recorder/instrument/plan.h"

#include "formats/metadata_query.h"
#include "recorder/instrument/app_settings.h"
#include "recorder/instrument/listing.h"
#include "recorder/instrument/runtime_async.h"

enum {
    LOCAL_SIGNATURE = 0x07,
    MAX_LOCALS = 0xfffe
};

void plan_builder_init(struct plan_builder *plan, struct guest_module *module,
                       enum instrument_mode mode, struct il_listing *listing)
{
    *plan = (struct plan_builder){module, mode, listing, metadata_is_debuggable(module->metadata),
                                  mode == MODE_HITS && tiering_is_off(module->home)};
}

void plan_builder_deinit(struct plan_builder *plan)
{
    il_body_deinit(&plan->body);
    il_edit_deinit(&plan->edit);
    il_encoded_deinit(&plan->encoded);
    buffer_deinit(&plan->local_types);
    buffer_deinit(&plan->bytes);
    arrfree(plan->methods);
    arrfree(plan->relocations);
    arrfree(plan->map);
}

bool plan_refuse(struct plan_builder *plan, const char *reason)
{
    guest_module_refuse(plan->module, plan->token, reason);
    return false;
}

// The core library has methods whose IL does not run wherever they are called.
static const char *runtime_objection(const struct plan_builder *plan)
{
    const struct metadata *metadata = plan->module->metadata;
    if (strcmp(plan->module->name, "System.Private.CoreLib") != 0)
        return NULL;
    if (plan->is_runtime_async && is_async_helper(metadata, plan->token))
        return "the runtime suspends other methods with it";
    const uint32_t owners[] = {plan->token, metadata_declaring_type(metadata, plan->token)};
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (metadata_find_attribute(metadata, owners[i], NULL, "IntrinsicAttribute"))
            return "the JIT may replace its calls";
        if (metadata_find_attribute(metadata, owners[i], NULL, "NonVersionableAttribute"))
            return "other precompiled modules hold copies of it";
    }
    return NULL;
}

bool plan_begin_method(struct plan_builder *plan, uint32_t token)
{
    plan->token = token;
    plan->is_runtime_async = metadata_has_async_flag(plan->module->metadata, token);
    il_edit_clear(&plan->edit);
    buffer_truncate(&plan->local_types, 0);
    const char *objection = runtime_objection(plan);
    if (objection)
        return plan_refuse(plan, objection);
    struct error error;
    return il_body_decode(guest_module_body(plan->module, token), &plan->body, &error) ||
           plan_refuse(plan, error.message);
}

static bool read_old_locals(struct plan_builder *plan)
{
    plan->local_count = 0;
    if (!plan->body.locals_token)
        return true;
    struct cursor old = cursor_of(metadata_get_blob(plan->module->metadata, plan->body.locals_token,
                                                    COLUMN_STANDALONE_SIG_SIGNATURE));
    bool is_locals = cursor_u8(&old) == LOCAL_SIGNATURE;
    plan->local_count = cursor_compressed(&old);
    if (!is_locals || old.failed)
        return plan_refuse(plan, "the signature of its locals is damaged");
    struct span types = cursor_rest(&old);
    buffer_append(&plan->local_types, types.data, types.size);
    return true;
}

bool plan_add_local(struct plan_builder *plan, struct span type, uint16_t *local)
{
    if (!plan->local_types.size && !read_old_locals(plan))
        return false;
    if (plan->local_count >= MAX_LOCALS)
        return plan_refuse(plan, "it has no room for one more local");
    *local = (uint16_t)plan->local_count++;
    buffer_append(&plan->local_types, type.data, type.size);
    return true;
}

static struct plan_range add_bytes(struct plan_builder *plan, const struct buffer *bytes)
{
    struct plan_range range = {(uint32_t)plan->bytes.size, (uint32_t)bytes->size};
    buffer_append(&plan->bytes, bytes->data, bytes->size);
    return range;
}

static struct plan_range add_locals_signature(struct plan_builder *plan)
{
    uint32_t first = (uint32_t)plan->bytes.size, count = plan->local_count;
    if (!plan->local_types.size)
        return (struct plan_range){first, 0};
    // A compressed integer, ECMA-335 II.23.2.
    const uint8_t wide[] = {0xc0, 0, (uint8_t)(count >> 8), (uint8_t)count};
    buffer_u8(&plan->bytes, LOCAL_SIGNATURE);
    if (count >= 0x4000)
        buffer_append(&plan->bytes, wide, sizeof wide - 1);
    else if (count >= 0x80)
        buffer_u8(&plan->bytes, 0x80 | wide[2]);
    buffer_u8(&plan->bytes, wide[3]);
    add_bytes(plan, &plan->local_types);
    return (struct plan_range){first, (uint32_t)plan->bytes.size - first};
}

bool plan_end_method(struct plan_builder *plan)
{
    struct il_encoded *encoded = &plan->encoded;
    struct error error;
    if (!il_encode(&plan->body, &plan->edit, plan->local_types.size > 0, encoded, &error))
        return plan_refuse(plan, error.message);

    struct plan_method method = {plan->token, plan->trace_id};
    method.body = add_bytes(plan, &encoded->bytes);
    method.locals = add_locals_signature(plan);
    method.relocations = (struct plan_range){(uint32_t)arrlenu(plan->relocations),
                                             (uint32_t)arrlenu(encoded->marks)};
    array_each (mark, encoded->marks)
        arrput(plan->relocations, ((struct plan_relocation){mark->offset, mark->kind}));
    method.map = (struct plan_range){(uint32_t)arrlenu(plan->map), (uint32_t)arrlenu(encoded->map)};
    struct plan_map_entry *map = arraddnptr(plan->map, method.map.count);
    array_each (entry, encoded->map)
        *map++ = (struct plan_map_entry){entry->old_offset, entry->new_offset, true};
    arrput(plan->methods, method);
    if (plan->listing)
        listing_add(plan->listing, plan);
    return true;
}

bool plan_publish(const struct plan_builder *plan, struct error *error)
{
    struct guest_module *module = plan->module;
    struct plan_header header = {.id = module->plan_id,
                                 .method_count = (uint32_t)arrlenu(plan->methods),
                                 .counter_count = plan->counter_count};
    const struct {
        uint32_t *offset;
        const void *data;
        size_t size;
    } parts[] = {
        {&header.methods, plan->methods, arrlenu(plan->methods) * sizeof *plan->methods},
        {&header.relocations, plan->relocations,
         arrlenu(plan->relocations) * sizeof *plan->relocations},
        {&header.map, plan->map, arrlenu(plan->map) * sizeof *plan->map},
        {&header.bytes, plan->bytes.data, plan->bytes.size},
        {&header.counters, NULL,
         plan->counter_count * (plan->mode == MODE_COUNTS ? sizeof(uint64_t) : 1)},
    };
    uint64_t size = sizeof header;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size = align_up(size, ARENA_ALIGNMENT);
        *parts[i].offset = (uint32_t)size;
        size += parts[i].size;
    }
    if (size > UINT32_MAX)
        return error_set(error, "%s is too large to instrument", module->name);
    module->plan_file = memory_file_create(size);
    if (module->plan_file == OS_NO_FILE || !shared_memory_init(&module->plan, module->plan_file))
        return error_set_errno(error, "cannot make shared memory for %s", module->name);
    memcpy(module->plan.data, &header, sizeof header);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].data)
            memcpy(module->plan.data + *parts[i].offset, parts[i].data, parts[i].size);
    return true;
}
