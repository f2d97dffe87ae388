#include "formats/frame_layout.h"

#include "base/cursor.h"

static bool accept(struct cursor *in, const char *instruction)
{
    return cursor_accept(in, span_of_string(instruction));
}

bool frame_pointer_height(struct span code, uint32_t *height)
{
    // push rbx, rax (for alignment), r12, r13, r14, r15
    static const char *const pushes[] = {"\x53",     "\x50",     "\x41\x54",
                                         "\x41\x55", "\x41\x56", "\x41\x57"};
    struct cursor in = cursor_of(code);
    accept(&in, "\xf3\x0f\x1e\xfa");      // endbr64
    if (!accept(&in, "\x55\x48\x89\xe5")) // push rbp; mov rbp, rsp
        return false;
    *height = 0;
    for (size_t i = 0; i < COUNT_OF(pushes);) {
        bool pushed = accept(&in, pushes[i]);
        *height += pushed ? 8 : 0;
        i = pushed ? 0 : i + 1;
    }
    if (accept(&in, "\x48\x83\xec")) // sub rsp
        *height += cursor_u8(&in);
    else if (accept(&in, "\x48\x81\xec"))
        *height += cursor_u32(&in);
    return !in.failed;
}
