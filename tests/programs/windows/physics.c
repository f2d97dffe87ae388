// Native code for record/Native.cs to call, with the kinds of frame that Windows compilers make.
#include <time.h>

#define EXPORT __declspec(dllexport)

// `split` saves rbp in its caller's frame and then ruins it. Its loop lies in a second fragment,
// which has a prolog of its own and chained unwind data, and jumps to and from a third.
__asm__(".text\n"
        ".globl split\n"
        "split: mov %rbp, 8(%rsp)\n"
        "       sub $24, %rsp\n"
        "       xor %ebp, %ebp\n"
        "       jmp .Lsecond\n"
        ".Lgap: .fill 16, 1, 0xcc\n"
        ".Lsecond: mov %rbx, 40(%rsp)\n"
        "       mov $20000, %ebx\n"
        ".Lloop: imul $31, %rcx, %rcx\n"
        "       jmp .Lthird\n"
        ".Lleave: mov 40(%rsp), %rbx\n"
        "       jmp .Llast\n"
        ".Lthird: dec %ebx\n"
        "       jz .Lleave\n"
        "       jmp .Lloop\n"
        ".Llast: mov %rcx, %rax\n"
        "       mov 32(%rsp), %rbp\n"
        "       add $24, %rsp\n"
        "       ret\n"
        ".Lend:\n"
        ".section .xdata, \"dr\"\n"
        ".balign 4\n"
        "first: .byte 1, 9, 3, 0,  9, 0x54, 4, 0,  9, 0x22,  0, 0\n"
        "second: .byte 0x21, 5, 2, 0,  5, 0x34, 5, 0\n"
        "       .rva split, .Lgap, first\n"
        "third: .byte 0x21, 0, 0, 0\n"
        "       .rva .Lsecond, .Lthird, second\n"
        "last:  .byte 0x21, 0, 0, 0\n"
        "       .rva split, .Lgap, first\n"
        ".section .pdata, \"dr\"\n"
        "       .rva split, .Lgap, first,  .Lsecond, .Lthird, second\n"
        "       .rva .Lthird, .Llast, third,  .Llast, .Lend, last\n"
        ".text\n");

long long split(long long value);

// Its frame pointer points into the middle of its frame, and only that tells the frame's size.
__attribute__((noinline)) long long simulate(int milliseconds)
{
    volatile long long fixed[40] = {0};
    volatile long long *scratch = __builtin_alloca((size_t)milliseconds * sizeof *scratch);
    scratch[0] = 1;
    for (clock_t end = clock() + milliseconds * 3; clock() < end;)
        for (int i = 0; i < 40; i++)
            fixed[i] = split(scratch[0]);
    return fixed[0];
}

EXPORT long long run_physics(int milliseconds)
{
    return simulate(milliseconds) + 1;
}

EXPORT long long call_back(long long (*callback)(void))
{
    return callback() + 1;
}
