#include "formats/frame_layout.h"

#include "base/cursor.h"

enum {
    LONGEST_NATIVE_PROLOG = 16 // instructions
};

#define WITHOUT_IMMEDIATE(instruction) ((instruction)&0xffc003ff)
#define ADD_FP_SP 0x910003fd // add x29, sp, #N; with 0, mov x29, sp
#define SUB_SP_SP 0xd10003ff

bool frame_pointer_height(struct span code, uint32_t *height)
{
    struct cursor in = cursor_of(code);
    for (int i = 0; i < LONGEST_NATIVE_PROLOG; i++) {
        uint32_t instruction = cursor_u32(&in);
        if (WITHOUT_IMMEDIATE(instruction) != ADD_FP_SP)
            continue;
        uint32_t next = cursor_u32(&in);
        *height = (instruction >> 10 & 0xfff) +
                  (WITHOUT_IMMEDIATE(next) == SUB_SP_SP ? next >> 10 & 0xfff : 0);
        return true;
    }
    return false;
}
