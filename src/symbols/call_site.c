#include "symbols/call_site.h"

#include "formats/metadata_query.h"
#include "il/body.h"

int32_t call_site_find(const struct managed_image *image, uint32_t caller, const char *callee)
{
    const struct metadata *metadata = managed_image_metadata(image);
    uint32_t rva = metadata_get(metadata, caller, COLUMN_METHOD_DEF_RVA);
    CLEANUP(il_body_deinit) struct il_body body = {0};
    if (!il_body_decode(pe_bytes_from(managed_image_pe(image), rva), &body, NULL))
        return NO_IL_OFFSET;
    int32_t found = NO_IL_OFFSET;
    array_each (instruction, body.instructions) {
        enum il_opcode opcode = instruction->opcode;
        if ((opcode != IL_CALL && opcode != IL_CALLVIRT && opcode != IL_NEWOBJ) ||
            strcmp(metadata_method_name(metadata, (uint32_t)instruction->operand), callee) != 0)
            continue;
        if (found != NO_IL_OFFSET)
            return NO_IL_OFFSET;
        found = (int32_t)instruction->offset;
    }
    return found;
}
