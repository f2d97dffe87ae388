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
