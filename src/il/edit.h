// The one IL rewriter. Its users say what to insert where; it alone fixes branches, exception
// clauses and the offset map.
//
// Inserted code branches only within itself. It leaves the evaluation stack as it found it, except
// at PLACE_SPILL and PLACE_RELOAD.
#pragma once

#include "base/buffer.h"
#include "il/body.h"

enum il_place {
    PLACE_ENTRY,   // once a call, even if the first instruction heads a loop or a try block
    PLACE_BEFORE,  // whenever control reaches an instruction
    PLACE_AFTER,   // when an instruction that is no branch goes on to the next
    PLACE_HANDLER, // at the first instruction of a handler or filter, ahead of PLACE_BEFORE
    PLACE_WAY,     // when a conditional branch or a switch takes one of its ways
    PLACE_EXIT,    // once a call, as it returns, makes a tail call or an exception leaves it
    // No tail call may lie in a try block, so exit code moves each to behind its handler. The stack
    // does not survive that trip.
    PLACE_SPILL, // where a tail call was, to take its arguments off the stack
    PLACE_RELOAD // where it is now, to put them back
};

enum {
    IL_NO_LOCAL = -1
};

// Marks a place in the code for the caller, such as an operand that is not yet known.
struct il_mark {
    uint32_t offset;
    uint32_t kind, value; // the caller's own
};

struct il_insertion {
    enum il_place place;
    uint32_t index, way;
    uint32_t code_start, first_mark; // each range ends where that of the next insertion begins
};

// A zeroed edit changes nothing.
struct il_edit {
    struct il_insertion *insertions;
    struct buffer code;
    struct il_mark *marks;
    uint16_t stack; // the most that inserted code pushes
    // Exit code runs in a fault handler around the whole body, and the result passes through this
    // spare local, or IL_NO_LOCAL if there is no result.
    int32_t result_local;
};

void il_edit_deinit(struct il_edit *edit);
// Empties it, keeping its memory.
void il_edit_clear(struct il_edit *edit);

// Starts an insertion, to which the il_emit functions then add. A place takes at most one.
void il_insert(struct il_edit *edit, enum il_place place, uint32_t index, uint32_t way);
// A branch's operand is its distance in bytes.
void il_emit(struct il_edit *edit, enum il_opcode opcode, uint64_t operand);
// `opcode` is IL_LDLOC or IL_STLOC, and is shortened where it can be.
void il_emit_local(struct il_edit *edit, enum il_opcode opcode, uint16_t local);
// Marks the byte that is `ahead` bytes past what has been emitted.
void il_emit_mark(struct il_edit *edit, uint32_t ahead, uint32_t kind, uint32_t value);

// Where an original instruction now begins, counting what was inserted before it.
struct il_moved {
    uint32_t old_offset, new_offset;
};

// A zeroed result is ready for use, and encoding into it again reuses its memory.
struct il_encoded {
    struct buffer bytes; // header, code and clauses; to be placed at a multiple of 4
    // The runtime rounds an offset down to an entry and does not interpolate, so there is one for
    // each instruction, then one for each tail call that was moved. New offsets ascend.
    struct il_moved *map;
    struct il_mark *marks;    // with offsets into `bytes`
    struct il_layout *layout; // private
};

void il_encoded_deinit(struct il_encoded *encoded);

// With `fat_header` the result has room for a locals token even if a tiny header would do.
bool il_encode(const struct il_body *body, const struct il_edit *edit, bool fat_header,
               struct il_encoded *encoded, struct error *error);

// Appends one instruction that is not a switch.
void il_append_instruction(struct buffer *out, enum il_opcode opcode, uint64_t operand);
void il_append_local(struct buffer *out, enum il_opcode opcode, uint16_t local);
