// What Debian's libstdc++ and libgcc need beyond musl. Alpine has its own builds of the two.
#define _GNU_SOURCE
#include <link.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

char __libc_single_threaded;

// musl does not see libgcc's own, which are kept only for old programs.
int processor_model[4] __asm__("__cpu_model");
void learn_processor(void) __asm__("__cpu_indicator_init");
void learn_processor(void)
{
}

uint32_t arc4random(void)
{
    return (uint32_t)random();
}

size_t __strftime_l(char *out, size_t size, const char *format, const struct tm *time, locale_t in)
{
    return strftime_l(out, size, format, time, in);
}

// The runtime's threads end without their destructors.
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library)
{
    return 0;
}

struct found_object {
    uint64_t flags;
    char *start, *end;
    void *link_map, *frame_table;
};

static int find_frame_table(struct dl_phdr_info *library, size_t size, void *context)
{
    struct found_object *found = context;
    int holds_address = 0;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        char *start = (char *)library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            found->frame_table = start;
        if (segment->p_type == PT_LOAD)
            holds_address |= found->start >= start && found->start < start + segment->p_memsz;
    }
    return holds_address;
}

int find_object(char *address, struct found_object *found) __asm__("_dl_find_object");
int find_object(char *address, struct found_object *found)
{
    found->start = address;
    return dl_iterate_phdr(find_frame_table, found) ? 0 : -1;
}
