// Reads all that a portable PDB offers, for the property test and the fuzzer.
#pragma once

#include "formats/portable_pdb.h"
#include "symbols/source_link.h"
#include "symbols/source_text.h"

static inline void exercise_document(const struct portable_pdb *pdb, uint32_t document)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer hash = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    AUTO_BUFFER struct buffer text = {0};
    portable_pdb_document_name(pdb, document, &name);
    portable_pdb_document_hash(pdb, document, &hash);
    portable_pdb_source(pdb, document, &bytes, NULL);
    source_text_matches(buffer_span(&bytes), buffer_text(&hash));
    source_text_decode(buffer_span(&bytes), buffer_text(&name), &text);
    source_link_url(portable_pdb_source_link(pdb), buffer_text(&name), &text, NULL);
}

// Aborts if a sequence point breaks the promises of the header. True if the PDB opened.
static inline bool exercise_pdb(struct span bytes)
{
    struct portable_pdb pdb;
    if (!portable_pdb_init(&pdb, bytes, NULL))
        return false;
    if (portable_pdb_id_stream(&pdb).size < PORTABLE_PDB_ID_SIZE)
        abort();
    free(portable_pdb_move_next_methods(&pdb, 16));
    for (uint32_t row = 0; row < 16; row++) {
        exercise_document(&pdb, row);
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        struct sequence_points points = portable_pdb_sequence_points(&pdb, method);
        int64_t previous = -1;
        for (struct sequence_point point; sequence_points_next(&points, &point);) {
            if (point.il_offset <= previous || point.document == 0 ||
                point.document > portable_pdb_document_count(&pdb))
                abort();
            previous = point.il_offset;
        }
    }
    portable_pdb_deinit(&pdb);
    return true;
}
