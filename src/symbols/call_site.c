#include "symbols/call_site.h"

#include "formats/metadata_query.h"
#include "il/body.h"

static bool read_body(const struct managed_image *image, uint32_t method, struct il_body *body)
{
    uint32_t rva = metadata_get(managed_image_metadata(image), method, COLUMN_METHOD_DEF_RVA);
    return il_body_decode(pe_bytes_from(managed_image_pe(image), rva), body, NULL);
}

static bool calls_by_token(enum il_opcode opcode)
{
    return opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_NEWOBJ;
}

size_t call_site_count(const struct managed_image *image, uint32_t caller)
{
    CLEANUP(il_body_deinit) struct il_body body = {0};
    if (!read_body(image, caller, &body))
        return SIZE_MAX;
    size_t count = 0;
    array_each (instruction, body.instructions) {
        enum il_opcode opcode = instruction->opcode;
        count += calls_by_token(opcode) || opcode == IL_CALLI;
        // These go to the runtime, and a new object does so besides calling its constructor.
        count += opcode == IL_NEWOBJ || opcode == IL_NEWARR || opcode == IL_BOX ||
                 opcode == IL_CASTCLASS || opcode == IL_ISINST || opcode == IL_THROW;
    }
    return count;
}

enum call_evidence call_site_evidence(const struct managed_image *image, uint32_t caller,
                                      const char *callee)
{
    CLEANUP(il_body_deinit) struct il_body body = {0};
    if (!read_body(image, caller, &body))
        return CALL_POSSIBLE;
    const char *last_dot = strrchr(callee, '.');
    enum call_evidence evidence = CALL_ABSENT;
    array_each (instruction, body.instructions) {
        const char *name = calls_by_token(instruction->opcode)
                               ? metadata_method_name(managed_image_metadata(image),
                                                      (uint32_t)instruction->operand)
                               : "";
        if (strcmp(name, callee) == 0 || (last_dot && strcmp(name, last_dot + 1) == 0))
            return CALL_PRESENT;
        if (instruction->opcode == IL_CALLI || strcmp(name, "Invoke") == 0)
            evidence = CALL_POSSIBLE;
    }
    return evidence;
}

int32_t call_site_find(const struct managed_image *image, uint32_t caller, const char *callee)
{
    const struct metadata *metadata = managed_image_metadata(image);
    CLEANUP(il_body_deinit) struct il_body body = {0};
    if (!read_body(image, caller, &body))
        return NO_IL_OFFSET;
    int32_t found = NO_IL_OFFSET;
    array_each (instruction, body.instructions) {
        if (!calls_by_token(instruction->opcode) ||
            strcmp(metadata_method_name(metadata, (uint32_t)instruction->operand), callee) != 0)
            continue;
        if (found != NO_IL_OFFSET)
            return NO_IL_OFFSET;
        found = (int32_t)instruction->offset;
    }
    return found;
}

// The type of the object that an instruction throws, if it was made just before.
static uint32_t type_thrown_by(const struct metadata *metadata, const struct il_body *body,
                               uint32_t index)
{
    if (!index || index >= il_count(body) || body->instructions[index].opcode != IL_THROW ||
        body->instructions[index - 1].opcode != IL_NEWOBJ)
        return 0;
    array_each (target, body->targets)
        if (*target == index)
            return 0;
    uint32_t constructor = (uint32_t)body->instructions[index - 1].operand;
    return metadata_generic_type(metadata, metadata_declaring_type(metadata, constructor));
}

uint32_t call_site_thrown_type(const struct throw_site *site)
{
    CLEANUP(il_body_deinit) struct il_body body = {0};
    uint32_t at;
    if (!site->image || site->il_offset < 0 || !read_body(site->image, site->method, &body) ||
        !il_index_at(&body, (uint32_t)site->il_offset, &at))
        return 0;
    const struct metadata *metadata = managed_image_metadata(site->image);
    for (; at < il_count(&body) && il_flow(&body, at) <= FLOW_PREFIX; at++) {
        enum il_opcode opcode = body.instructions[at].opcode;
        // The throw may have been in this callee.
        if (!site->is_exact && (calls_by_token(opcode) || opcode == IL_CALLI) &&
            !type_thrown_by(metadata, &body, at + 1))
            return 0;
    }
    uint32_t type = type_thrown_by(metadata, &body, at);
    // Optimized code may have the offset of another statement.
    for (uint32_t i = 0; type && !site->is_exact && i < il_count(&body); i++) {
        uint32_t other = type_thrown_by(metadata, &body, i);
        if (body.instructions[i].opcode == IL_THROW && other != type &&
            (!other || !strcmp(metadata_type_name(metadata, other).name,
                               metadata_type_name(metadata, type).name)))
            return 0;
    }
    return type;
}
