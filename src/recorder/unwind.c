#include "recorder/unwind.h"

#include "formats/machine.h"
#include "os/peek.h"
#include "recorder/code/sites.h"

enum {
    MAX_FRAMES = WIRE_MAX_STACK / 16,
    CACHE_LINE = 64,
    PREFETCHED = 12 * 1024,
    PREFETCHED_SITES = 256,
    FIRST_LIVE_READ = 64 * 1024
};

enum outcome {
    GOING,
    ROOTED,
    OUT_OF_BYTES,
    LOST
};

struct walk {
    struct code_map *map;
    struct span stack;
    uint64_t stack_start;
    struct registers at;
    struct site *site; // of `at.pc`
    bool interrupted;  // `at.pc` is no return address
    bool sp_is_guessed;
};

void unwinder_deinit(struct unwinder *unwinder)
{
    arrfree(unwinder->sites);
    arrfree(unwinder->spare_sites);
    free(unwinder->live_stack);
}

static bool read_word(struct span stack, uint64_t stack_start, uint64_t address, uint64_t *word)
{
    struct cursor in = cursor_at(stack, address - stack_start);
    *word = cursor_u64(&in);
    return !in.failed;
}

static enum outcome apply_rule(struct walk *walk, struct unwind_rule rule)
{
    struct registers *at = &walk->at;
    uint64_t sp = (rule.base == UNWIND_FROM_SP ? at->sp : at->fp) + (uint64_t)rule.frame_size;
    uint64_t pc = at->link, fp = at->fp;
    bool in_register = rule.return_slot == 0;
    if (sp < at->sp || (in_register ? !walk->interrupted : sp == at->sp))
        return LOST;
    if (!in_register && !read_word(walk->stack, walk->stack_start, sp + rule.return_slot, &pc))
        return sp - at->sp < WIRE_MAX_STACK ? OUT_OF_BYTES : LOST;
    // Late in an epilog the rule still names a slot that has been popped.
    if ((rule.fp_slot || rule.fp_slot_is_zero) && sp + rule.fp_slot >= at->sp &&
        !read_word(walk->stack, walk->stack_start, sp + rule.fp_slot, &fp))
        return OUT_OF_BYTES;
    *at = (struct registers){pc & code_address_mask, sp, fp};
    walk->interrupted = false;
    // On arm64 the link may lie anywhere in its frame, so it does not tell where that ends.
    walk->sp_is_guessed =
        rule.base == UNWIND_FROM_FP && rule.fp_slot == -16 && rule.frame_size == 16;
    walk->site = site_at(walk->map, at->pc, false);
    return GOING;
}

// Takes a step only if it lands just after a call.
static bool try_rule(struct walk *walk, struct unwind_rule rule)
{
    struct walk next = *walk;
    if (apply_rule(&next, rule) != GOING || !next.site || !next.site->follows_call)
        return false;
    *walk = next;
    return true;
}

static bool try_frameless(struct walk *walk)
{
    for (size_t i = 0; i < stub_rule_count; i++)
        if (try_rule(walk, stub_rules[i]))
            return true;
    return false;
}

static enum outcome leave_signal_handler(struct walk *walk)
{
    uint64_t frame = walk->at.sp;
    struct registers at = {0};
    if (!read_word(walk->stack, walk->stack_start, frame + signal_frame.pc, &at.pc) ||
        !read_word(walk->stack, walk->stack_start, frame + signal_frame.sp, &at.sp) ||
        !read_word(walk->stack, walk->stack_start, frame + signal_frame.fp, &at.fp) ||
        !read_word(walk->stack, walk->stack_start, frame + signal_frame.link, &at.link))
        return OUT_OF_BYTES;
    if (at.sp <= frame)
        return LOST;
    *walk = (struct walk){
        walk->map, walk->stack, walk->stack_start, at, site_at(walk->map, at.pc, true), true};
    return GOING;
}

// The runtime handles a fault as if the faulting instruction had called it. Taken for a return
// address, that would name the instruction before, which may lie outside the method.
static void notice_fault(struct walk *walk)
{
    if (walk->site && walk->site->follows_call)
        return;
    struct site *faulted = site_at(walk->map, walk->at.pc, true);
    if (faulted && faulted->region->kind != REGION_NATIVE) {
        walk->site = faulted;
        walk->interrupted = true;
    }
}

static enum outcome step(struct walk *walk)
{
    const struct site *site = walk->site;
    enum unwind_base base = site ? site->rule.base : UNWIND_UNKNOWN;
    if (base == UNWIND_ROOT)
        return ROOTED;
    if (base == UNWIND_SIGNAL)
        return leave_signal_handler(walk);
    if (base == UNWIND_UNKNOWN) {
        if (site && walk->interrupted && try_frameless(walk))
            return GOING;
        return apply_rule(walk, UNWIND_BY_FRAME_POINTER);
    }
    struct walk before = *walk;
    struct unwind_rule rule = site->rule;
    if (walk->sp_is_guessed && base == UNWIND_FROM_SP && machine_rule_links_frame(rule))
        rule = (struct unwind_rule){UNWIND_FROM_FP, -rule.fp_slot, rule.return_slot, rule.fp_slot};
    enum outcome outcome = apply_rule(walk, rule);
    if (outcome == GOING && site->is_runtime)
        notice_fault(walk);
    // Hand-written code may have a wrong rule.
    if (outcome == LOST || (outcome == GOING && !walk->site))
        if (try_rule(&before, UNWIND_BY_FRAME_POINTER)) {
            *walk = before;
            return GOING;
        }
    return outcome;
}

// To stop a thread, the runtime swaps a return address for the start of a routine of its own.
static bool is_hijacked(const struct walk *walk)
{
    return !walk->interrupted && walk->site && walk->site->is_runtime && !walk->site->follows_call;
}

static enum outcome walk_bytes(struct walk *walk, struct site ***sites)
{
    walk->interrupted = true;
    walk->site = site_at(walk->map, walk->at.pc, true);
    enum outcome outcome = GOING;
    while (outcome == GOING && arrlenu(*sites) < MAX_FRAMES) {
        // A stub has no name, and is charged to its caller.
        if (walk->interrupted && (!walk->site || walk->site->is_stub) && try_frameless(walk))
            continue;
        if (is_hijacked(walk) && try_rule(walk, UNWIND_BY_FRAME_POINTER))
            continue;
        if (!walk->site || walk->site->rule.base != UNWIND_SIGNAL)
            arrput(*sites, walk->site);
        outcome = step(walk);
    }
    return outcome;
}

struct links {
    size_t count;
    uint64_t next;    // the frame pointer after the last of them
    bool match_chain; // every address of the sample's chain was met, in its place
};

// Follows the frame pointers as the kernel did, as far as `stack` reaches.
static struct links follow_links(const struct raw_sample *sample, struct span stack)
{
    struct links links = {.next = sample->registers.fp, .match_chain = true};
    struct cursor chain = cursor_of(sample->chain);
    uint64_t start = sample->registers.sp, saved, address;
    while (read_word(stack, start, links.next, &saved) &&
           read_word(stack, start, links.next + sizeof saved, &address)) {
        links.match_chain &=
            !cursor_remaining(&chain) || ((cursor_u64(&chain) ^ address) & code_address_mask) == 0;
        links.count++;
        bool climbs = saved > links.next;
        links.next = saved;
        if (!climbs)
            break;
    }
    links.match_chain &= !cursor_remaining(&chain);
    return links;
}

static void drop_unknown_tail(struct site **sites)
{
    while (arrlenu(sites) > 1 && !arrlast(sites))
        (void)arrpop(sites);
}

// Threads begin in the C library, which may have neither frame pointers nor rules.
static bool ends_in_c_library(struct site **sites)
{
    const struct site *last = arrlenu(sites) ? arrlast(sites) : NULL;
    // On arm64 the chain of frame pointers goes one further, to the program's entry point.
    if (!last || !(last->is_c_library || last->rule.base == UNWIND_ROOT))
        return false;
    array_each (site, sites)
        if (!*site || !(*site)->is_c_library)
            return true;
    return false;
}

// Returns false if a caller may be missing. The chain passes over that of any function with no
// link, which then shows as unknown.
static bool continue_by_chain(struct unwinder *unwinder, struct code_map *map,
                              const struct raw_sample *sample, size_t first_link)
{
    bool exact = true;
    struct cursor chain = cursor_at(sample->chain, first_link * sizeof(uint64_t));
    while (cursor_remaining(&chain)) {
        const struct site *callee = arrlast(unwinder->sites);
        struct site *site = site_at(map, cursor_u64(&chain) & code_address_mask, false);
        if (!site && callee && callee->is_c_library)
            break;
        exact &= site && callee && callee->links_frame;
        if (callee && !callee->links_frame && callee->rule.base != UNWIND_UNKNOWN)
            arrput(unwinder->sites, NULL);
        // The false link of an OSR body leads to the same method's first body.
        if (site && site_is_osr_origin(site, callee))
            continue;
        if (!site || site->rule.base != UNWIND_SIGNAL)
            arrput(unwinder->sites, site);
    }
    drop_unknown_tail(unwinder->sites);
    unwinder->rooted = !sample->chain_is_cut && ends_in_c_library(unwinder->sites);
    return exact && unwinder->rooted;
}

// Frames far from the top of a stack seldom change, so they are probably still there. They are
// believed only if they agree with all that the kernel saw, and lead to the root.
static void continue_in_live_memory(struct unwinder *unwinder, struct code_map *map,
                                    const struct raw_sample *sample)
{
    if (!unwinder->live_stack)
        unwinder->live_stack = xcalloc(WIRE_MAX_STACK, 1);
    size_t size = sample->stack.size;
    memcpy(unwinder->live_stack, sample->stack.data, size);
    enum outcome outcome = OUT_OF_BYTES;
    for (size_t wanted = FIRST_LIVE_READ; outcome == OUT_OF_BYTES && wanted <= WIRE_MAX_STACK;
         wanted *= 4) {
        size_t added = peek_memory(sample->live_thread, sample->registers.sp + size, wanted - size,
                                   unwinder->live_stack + size);
        if (!added)
            return;
        size += added;
        struct walk walk = {map, span_of(unwinder->live_stack, size), sample->registers.sp,
                            sample->registers};
        array_clear(unwinder->spare_sites);
        outcome = walk_bytes(&walk, &unwinder->spare_sites);
    }
    if (outcome != ROOTED || !follow_links(sample, span_of(unwinder->live_stack, size)).match_chain)
        return;
    struct site **whole = unwinder->spare_sites;
    unwinder->spare_sites = unwinder->sites;
    unwinder->sites = whole;
    unwinder->rooted = true;
}

// The C library's start-up frames are in a stack or not by how it was unwound, and say nothing.
static void drop_start_up_frames(struct site **sites)
{
    size_t count = arrlenu(sites);
    while (count && sites[count - 1] &&
           (sites[count - 1]->is_c_library || sites[count - 1]->rule.base == UNWIND_ROOT))
        count--;
    if (count)
        stbds_header(sites)->length = count;
}

// Each step needs the one before, so without this the cache misses would come one by one. The frame
// pointers tell most of the addresses that the walk will meet.
static void prefetch(const struct code_map *map, const struct raw_sample *sample)
{
    for (size_t offset = 0; offset < min_u64(sample->stack.size, PREFETCHED); offset += CACHE_LINE)
        __builtin_prefetch(sample->stack.data + offset);
    uint64_t addresses[PREFETCHED_SITES], start = sample->registers.sp;
    size_t count = 0;
    for (uint64_t link = sample->registers.fp, next;
         count < COUNT_OF(addresses) && read_word(sample->stack, start, link, &next) &&
         next > link && read_word(sample->stack, start, link + sizeof next, &addresses[count]);
         link = next)
        addresses[count++] &= code_address_mask;
    code_map_prefetch_sites(map, addresses, count);
}

void unwind(struct unwinder *unwinder, struct code_map *map, const struct raw_sample *sample)
{
    struct walk walk = {map, sample->stack, sample->registers.sp, sample->registers};
    prefetch(map, sample);
    array_clear(unwinder->sites);
    enum outcome outcome = walk_bytes(&walk, &unwinder->sites);
    unwinder->outgrew_sample = outcome == OUT_OF_BYTES;
    unwinder->rooted = outcome == ROOTED;
    if (outcome == OUT_OF_BYTES) {
        struct links links = follow_links(sample, sample->stack);
        bool chain_is_sound = links.next == walk.at.fp;
        if (chain_is_sound && !continue_by_chain(unwinder, map, sample, links.count) &&
            sample->live_thread && sample->stack.size)
            continue_in_live_memory(unwinder, map, sample);
    }
    drop_unknown_tail(unwinder->sites);
    if (outcome == LOST && ends_in_c_library(unwinder->sites))
        unwinder->rooted = arrlast(unwinder->sites)->rule.base == UNWIND_UNKNOWN;
    if (unwinder->rooted)
        drop_start_up_frames(unwinder->sites);
}
