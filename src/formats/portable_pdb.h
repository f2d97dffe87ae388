// Reads portable PDBs, as "Portable PDB v1.0: Format Specification" defines them. Methods are
// MethodDef tokens, and documents are rows that count from 1.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "formats/metadata.h"

enum {
    PORTABLE_PDB_ID_SIZE = 20
};

struct portable_pdb {
    struct metadata metadata;
    struct span bytes; // the whole PDB
    struct span id;    // within `bytes`: a GUID, then a stamp
    struct buffer inflated;
};

// `bytes` must outlive the PDB. After a failure, deinit is allowed but not needed.
bool portable_pdb_init(struct portable_pdb *pdb, struct span bytes, struct error *error);
// From `embedded_pdb` and `embedded_pdb_size` of struct pe_debug_info. It keeps its own copy.
bool portable_pdb_init_embedded(struct portable_pdb *pdb, struct span compressed, uint32_t size,
                                struct error *error);
void portable_pdb_deinit(struct portable_pdb *pdb);

// The #Pdb stream, which starts with the ID.
struct span portable_pdb_id_stream(const struct portable_pdb *pdb);

uint32_t portable_pdb_document_count(const struct portable_pdb *pdb);
// Appends valid UTF-8. False when there is no such document or its name is damaged.
bool portable_pdb_document_name(const struct portable_pdb *pdb, uint32_t document,
                                struct buffer *name);
// Appends "SHA256:" or the like and lower-case hex, or nothing when the document has no hash.
void portable_pdb_document_hash(const struct portable_pdb *pdb, uint32_t document,
                                struct buffer *hash);

struct sequence_point {
    uint32_t il_offset;
    uint32_t document;
    bool hidden; // code that nobody wrote; its lines and columns are 0
    uint32_t start_line, end_line;
    uint32_t start_column, end_column;
};

struct sequence_points {
    struct cursor cursor; // `failed` is set when the list ended at damage
    uint32_t document_count;
    uint32_t document, il_offset, line, column;
    bool started, has_visible;
};

// Gives a method's points in rising order of IL offset; none for a method without source.
struct sequence_points portable_pdb_sequence_points(const struct portable_pdb *pdb,
                                                    uint32_t method);
bool sequence_points_next(struct sequence_points *points, struct sequence_point *point);

// By row of the assembly's methods: the MoveNext that holds the body of an async or iterator
// method, or 0. The caller frees it.
uint32_t *portable_pdb_move_next_methods(const struct portable_pdb *pdb, uint32_t method_count);

// The Source Link JSON; empty when there is none.
struct span portable_pdb_source_link(const struct portable_pdb *pdb);

bool portable_pdb_has_source(const struct portable_pdb *pdb, uint32_t document);
// Appends an embedded file's bytes as they were on disk.
bool portable_pdb_source(const struct portable_pdb *pdb, uint32_t document, struct buffer *bytes,
                         struct error *error);
