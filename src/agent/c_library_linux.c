// Functions that today's glibc headers call for and older C libraries, or musl, do not export.
// They are hidden, so they replace nothing in the program. Including those headers would rename the
// very functions that these fall back on.
#include <asm/unistd.h>
#include <linux/fcntl.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
long syscall(long number, ...);
unsigned long getauxval(unsigned long type);
unsigned long strtoul(const char *text, char **end, int base);
long strtol(const char *text, char **end, int base);

int stat(const char *path, void *status);
int fstat(int file, void *status);
unsigned long __getauxval(unsigned long type);
long __isoc23_strtol(const char *text, char **end, int base);
unsigned long __isoc23_strtoul(const char *text, char **end, int base);
unsigned long long __isoc23_strtoull(const char *text, char **end, int base);

// Functions only since glibc 2.33. On 64-bit processors the structure is the kernel's own.
int stat(const char *path, void *status)
{
    return (int)syscall(__NR_newfstatat, AT_FDCWD, path, status, 0);
}

int fstat(int file, void *status)
{
    return (int)syscall(__NR_fstat, file, status);
}

// libgcc calls this on arm64, to choose its atomic instructions.
unsigned long __getauxval(unsigned long type)
{
    return getauxval(type);
}

// Since glibc 2.38.
long __isoc23_strtol(const char *text, char **end, int base)
{
    return strtol(text, end, base);
}

unsigned long __isoc23_strtoul(const char *text, char **end, int base)
{
    return strtoul(text, end, base);
}

unsigned long long __isoc23_strtoull(const char *text, char **end, int base)
{
    return strtoul(text, end, base);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
