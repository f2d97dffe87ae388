#include "base/table.h"
#include "symbols/managed_image_state.h"

static const char *keep(struct managed_image *image, struct buffer *text)
{
    const char *copy = arena_copy(&image->strings, buffer_span(text));
    buffer_truncate(text, 0);
    return copy;
}

static void read_identity(struct managed_image *image)
{
    const struct pe_debug_info *debug = &image->debug_info;
    const struct pe_codeview *pdb = &debug->il_pdb;
    struct module_identity *identity = &image->identity;
    AUTO_BUFFER struct buffer text = {0};
    *identity = (struct module_identity){.kind = MODULE_MANAGED,
                                         .pdb_path = pdb->path ? pdb->path : "",
                                         .pdb_is_portable = pdb->is_portable,
                                         .pdb_is_embedded = debug->embedded_pdb.size > 0};
    buffer_hex(&text, metadata_get_guid(&image->metadata, 1, COLUMN_MODULE_MVID));
    identity->id = keep(image, &text);
    if (pdb->path) {
        buffer_hex(&text, span_of(pdb->guid, sizeof pdb->guid));
        buffer_hex(&text, span_of(pdb->is_portable ? &pdb->stamp : &pdb->age, sizeof(uint32_t)));
    }
    identity->pdb_id = keep(image, &text);
    if (debug->checksum_algorithm) {
        buffer_printf(&text, "%s:", debug->checksum_algorithm);
        buffer_hex(&text, debug->checksum);
    }
    identity->pdb_checksum = keep(image, &text);

    for (int part = COLUMN_ASSEMBLY_MAJOR; part <= COLUMN_ASSEMBLY_REVISION; part++)
        if (metadata_row_count(&image->metadata, TABLE_ASSEMBLY))
            buffer_printf(&text, "%s%u", text.size ? "." : "",
                          metadata_get(&image->metadata, 1, part));
    image->version = keep(image, &text);
}

static bool read_image(struct managed_image *image, struct span bytes, enum pe_layout layout,
                       struct error *error)
{
    if (!pe_init(&image->pe, bytes, layout, error))
        return false;
    if (r2r_init(&image->r2r, &image->pe, NULL))
        metadata_init(&image->manifest, r2r_section(&image->r2r, R2R_MANIFEST), NULL);
    // A composite image has precompiled code and no assembly of its own.
    bool is_composite = image->r2r.is_composite ||
                        (image->r2r.status != R2R_IL_ONLY && !image->pe.directories[PE_CLI].rva);
    struct pe_cli_header cli;
    if (!is_composite && !(pe_read_cli_header(&image->pe, &cli, error) &&
                           metadata_init(&image->metadata, cli.metadata, error)))
        return false;
    image->metadata.cache = &image->metadata_cache;
    pe_read_debug_info(&image->pe, &image->debug_info);
    read_identity(image);
    return true;
}

struct managed_image *managed_image_open(struct span bytes, enum pe_layout layout,
                                         struct image_resolver resolver, struct error *error)
{
    struct managed_image *image = xcalloc(1, sizeof *image);
    image->resolver = resolver;
    if (read_image(image, bytes, layout, error))
        return image;
    managed_image_close(image);
    return NULL;
}

void managed_image_close(struct managed_image *image)
{
    if (!image)
        return;
    r2r_deinit(&image->r2r);
    arena_deinit(&image->strings);
    arrfree(image->metadata_cache.method_index);
    free(image->metadata_cache.overloading);
    arrfree(image->il_map);
    free(image->modules);
    free(image->definitions);
    free(image);
}

const struct module_identity *managed_image_identity(const struct managed_image *image)
{
    return &image->identity;
}

const char *managed_image_name(const struct managed_image *image)
{
    return metadata_get_string(&image->metadata, 1, COLUMN_ASSEMBLY_NAME);
}

const char *managed_image_version(const struct managed_image *image)
{
    return image->version;
}

const struct pe_image *managed_image_pe(const struct managed_image *image)
{
    return &image->pe;
}

const struct pe_debug_info *managed_image_debug_info(const struct managed_image *image)
{
    return &image->debug_info;
}

const struct metadata *managed_image_metadata(const struct managed_image *image)
{
    return &image->metadata;
}

const struct r2r_image *managed_image_native_header(const struct managed_image *image)
{
    return &image->r2r;
}

struct r2r_image *managed_image_readytorun(struct managed_image *image, struct error *error)
{
    if (image->r2r.status == R2R_READABLE)
        return &image->r2r;
    r2r_init(&image->r2r, &image->pe, error); // fails again, and says why
    return NULL;
}

void managed_image_method_name(const struct managed_image *image, uint32_t token,
                               struct type_arguments class_arguments,
                               struct type_arguments method_arguments, struct buffer *out)
{
    name_method(&image->metadata, token, class_arguments, method_arguments, out);
}
