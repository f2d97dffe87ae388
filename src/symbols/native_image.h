// One native program or library: its functions, their names, and how to unwind them.
// Addresses are the file's own virtual addresses, before it is loaded anywhere.
#pragma once

#include "base/buffer.h"
#include "formats/unwind_rule.h"

struct native_image;

// Borrows `bytes`. NULL when they are not a 64-bit image in this system's format.
struct native_image *native_image_open(struct span bytes);
void native_image_close(struct native_image *image);

struct native_segment {
    uint64_t address, offset;
    struct span code;
};

// The part with code that overlaps this range of the file, which is as the system mapped it.
bool native_image_segment(const struct native_image *image, uint64_t offset, uint64_t size,
                          struct native_segment *segment);

// Whether threads and programs begin in this image.
bool native_image_is_c_library(struct native_image *image);

struct native_function {
    uint64_t start; // the address itself, when nothing tells where its function starts
    bool is_stub;   // it only jumps to an import
};

// This works in a stripped file too.
struct native_function native_image_function(struct native_image *image, uint64_t address);

// Appends the demangled name of the function that holds `address`. False when it has no symbol.
bool native_image_name(struct native_image *image, uint64_t address, struct buffer *name);

// Unless the thread was `interrupted` there, `address` is the last byte of a call.
struct unwind_rule native_image_unwind_rule(struct native_image *image, uint64_t address,
                                            bool interrupted);

// The code that the kernel maps into each process, as an image; empty if there is none.
struct span native_image_of_kernel(void);
