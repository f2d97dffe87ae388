// Stands in for the C library that Work.cs calls, so that the same programs run under Wine. There
// a program can ask Linux itself, whose clock is exact.
__declspec(dllexport) int clock_gettime(int clock, long long *time);

int clock_gettime(int clock, long long *time)
{
    long long result = 228;
    __asm__ volatile("syscall" : "+a"(result) : "D"(clock), "S"(time) : "rcx", "r11", "memory");
    return (int)result;
}
