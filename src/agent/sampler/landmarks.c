// Finds methods of the core library by name, in its image. Asking for the metadata interface would
// make the runtime convert that metadata to a slower form.
#include "agent/sampler/sampler.h"

#include "formats/metadata_query.h"
#include "formats/pe.h"

static uint32_t find_method(const struct metadata *metadata, uint32_t type, const char *name)
{
    struct metadata_rows rows = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (strcmp(metadata_method_name(metadata, token_of(TABLE_METHOD_DEF, row)), name) == 0)
            return token_of(TABLE_METHOD_DEF, row);
    return 0;
}

void landmarks_find(clr_id core_library, struct landmark *landmarks, size_t count)
{
    const uint8_t *base;
    clr_id assembly;
    uint32_t length, flags;
    struct pe_image pe;
    struct pe_cli_header header;
    struct metadata metadata;
    if (COM_CALL(sampler.info, GetModuleInfo2, core_library, &base, 0, &length, NULL, &assembly,
                 &flags) != CLR_OK ||
        !base || !pe_init(&pe, span_of(base, MODULE_HEADERS_SIZE), PE_MAPPED, NULL) ||
        !pe_init(&pe, span_of(base, pe.size_of_image), flags & MODULE_IS_FLAT ? PE_FLAT : PE_MAPPED,
                 NULL) ||
        !pe_read_cli_header(&pe, &header, NULL) || !metadata_init(&metadata, header.metadata, NULL))
        return;
    for (uint32_t row = 1; row <= metadata_row_count(&metadata, TABLE_TYPE_DEF); row++) {
        const char *name = metadata_get_string(&metadata, row, COLUMN_TYPE_DEF_NAME);
        for (struct landmark *each = landmarks; each < landmarks + count; each++)
            if (strcmp(name, each->type) == 0)
                each->token = find_method(&metadata, row, each->method);
    }
}
