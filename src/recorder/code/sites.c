#include "recorder/code/sites.h"

#include "base/text.h"
#include "formats/code_flow.h"
#include "formats/machine.h"
#include "formats/metadata_query.h"
#include "recorder/code/compiled_code.h"

static void examine_native(const struct code_map *map, struct site *site, uint64_t pc)
{
    const struct region *region = site->region;
    struct native_image *image = region->binary->native;
    uint32_t offset = (uint32_t)(pc - region->start);
    const char *name = path_file_name(region->binary->path);
    site->rule =
        machine_returns_from_signal(region->code, offset)
            ? (struct unwind_rule){UNWIND_SIGNAL}
            : native_image_unwind_rule(image, site->address - region->base, site->address == pc);
    site->is_c_library = native_image_is_c_library(image);
    if (site->is_c_library && site->rule.base == UNWIND_UNKNOWN)
        site->rule = code_flow_rule(region->code, offset, site->address != pc);
    site->links_frame = machine_rule_links_frame(site->rule);
    site->follows_call = machine_follows_call(region->code, offset);
    site->is_stub = native_image_function(image, site->address - region->base).is_stub;
    site->is_compiler = strstr(name, "clrjit.");
    site->is_runtime =
        site->is_compiler || strstr(name, "clrgc") ||
        (map->runtime_address >= region->start && map->runtime_address < region->end);
}

// On Windows, a method with stackalloc points its frame pointer into the middle of its frame.
static struct unwind_rule rule_by_frame_pointer(const struct code_piece *body)
{
    struct unwind_rule rule =
        machine_unwind_rule(body->unwind_data, body->instructions, UINT8_MAX, false);
    return rule.base == UNWIND_FROM_FP && rule.frame_size > 16 && rule.fp_slot == -16
               ? rule
               : UNWIND_BY_FRAME_POINTER;
}

// An OSR body pushes a link, and points its frame pointer at that. Its second byte is just before
// that push, whether or not it begins with a false return address.
static struct unwind_rule osr_rule_by_frame_pointer(const struct code_piece *body)
{
    struct unwind_rule rule = machine_unwind_rule(body->unwind_data, body->instructions, 1, false);
    if (rule.base == UNWIND_FROM_SP)
        rule.base = UNWIND_FROM_FP;
    rule.frame_size += (int32_t)sizeof(uint64_t);
    return rule;
}

// `body` is the piece itself, unless that is a funclet.
static void examine_managed(struct site *site, const struct code_piece *piece,
                            const struct code_piece *body, uint32_t offset, bool interrupted)
{
    site->follows_call = machine_follows_call(piece->instructions, offset);
    site->links_frame = machine_links_frame(body->instructions);
    // A handler runs with its method's frame pointer. Going by that passes over the dispatch of the
    // exception, whose frames are huge, and shows the method once rather than twice.
    if (piece->is_funclet && site->links_frame)
        site->rule = rule_by_frame_pointer(body);
    else if (piece->is_funclet && machine_is_osr_body(body->instructions))
        site->rule = osr_rule_by_frame_pointer(body);
    else
        site->rule =
            machine_unwind_rule(piece->unwind_data, piece->instructions, offset, interrupted);
}

static bool examine_precompiled(struct site *site, uint64_t pc, bool interrupted)
{
    struct managed_image *image = site->region->binary->managed;
    const struct pe_image *pe = managed_image_pe(image);
    struct precompiled_code code;
    if (!managed_image_find_code(image, (uint32_t)(site->address - site->region->base), &code))
        return false;
    site->is_stub = code.kind == PRECOMPILED_STUB;
    if (site->is_stub)
        return true;
    struct code_piece piece = {.instructions = pe_bytes(pe, code.function),
                               .unwind_data =
                                   machine_unwind_data(pe_bytes_from(pe, code.unwind_data)),
                               .is_funclet = code.is_funclet || code.is_cold};
    struct code_piece body = {.instructions = pe_bytes_from(pe, code.method_rva)};
    struct precompiled_code start;
    if (piece.is_funclet && managed_image_find_code(image, code.method_rva, &start))
        body.unwind_data = machine_unwind_data(pe_bytes_from(pe, start.unwind_data));
    examine_managed(site, &piece, &body, (uint32_t)(pc - site->region->base) - code.function.rva,
                    interrupted);
    return true;
}

static void examine_compiled(struct site *site, uint64_t pc, bool interrupted)
{
    const struct compiled_code *code = site->region->compiled;
    uint32_t offset = (uint32_t)(pc - site->region->start);
    struct code_piece piece, body = {.instructions = code->parts[CODE_PART_INSTRUCTIONS]};
    if (compiled_code_piece(code, offset - !interrupted, &piece)) {
        if (piece.is_funclet)
            compiled_code_piece(code, 0, &body);
        examine_managed(site, &piece, &body, offset - piece.start, interrupted);
    } else {
        site->follows_call = machine_follows_call(body.instructions, offset);
        site->links_frame = machine_links_frame(body.instructions);
        site->rule = site->links_frame ? UNWIND_BY_FRAME_POINTER : (struct unwind_rule){0};
    }
}

struct site *site_at(struct code_map *map, uint64_t pc, bool interrupted)
{
    struct site *cached = code_map_cached_site(map, pc, interrupted);
    if (cached)
        return cached;
    // A call may be the last instruction of its function.
    struct site site = {.address = pc - !interrupted, .interrupted = interrupted};
    site.region = code_map_find(map, site.address);
    if (!site.region)
        return NULL;
    if (site.region->kind == REGION_NATIVE)
        examine_native(map, &site, pc);
    else if (site.region->kind == REGION_COMPILED)
        examine_compiled(&site, pc, interrupted);
    else if (!examine_precompiled(&site, pc, interrupted))
        return NULL;
    return code_map_cache_site(map, pc, interrupted, &site);
}

static uint32_t native_frame(const struct site *site, enum code_kind kind,
                             struct describer *describer)
{
    struct binary *binary = site->region->binary;
    uint64_t address = site->address - site->region->base;
    buffer_truncate(&describer->name, 0);
    binary_native_name(binary, address, &describer->name);
    struct profile_function function = {buffer_text(&describer->name),
                                        binary_native_module(binary)};
    return profile_frame(describer->profile,
                         &(struct profile_frame){profile_function(describer->profile, &function),
                                                 kind, NO_IL_OFFSET, .address = address});
}

static uint32_t precompiled_frame(const struct site *site, struct describer *describer)
{
    struct binary *binary = site->region->binary;
    uint32_t rva = (uint32_t)(site->address - site->region->base);
    struct precompiled_code code;
    managed_image_find_code(binary->managed, rva, &code);
    if (code.kind != PRECOMPILED_METHOD)
        return profile_label_frame(describer->profile, CODE_LABEL, "[stub]");
    struct binary *definer = code.definer ? binaries_find_image(binary->owner, code.definer) : NULL;
    struct described_method method = {
        (uint32_t)word_table_get(&site->region->functions, code.method_index),
        binary_precompiled_row(definer ? definer : binary), definer ? code.token : 0};
    if (!method.function) {
        buffer_truncate(&describer->name, 0);
        managed_image_code_name(binary->managed, &code, NAME_SHORT, &describer->name);
        struct buffer qualified AUTO_BUFFER = {0};
        if (strchr(buffer_text(&describer->name), '<'))
            managed_image_code_name(binary->managed, &code, NAME_FULL, &qualified);
        struct profile_function named = {buffer_text(&describer->name), method.row->module,
                                         method.token, qualified.data};
        method.function = profile_function(describer->profile, &named);
        word_table_put(&site->region->functions, code.method_index, method.function);
    }
    return managed_frame(describer->profile, &method, CODE_PRECOMPILED,
                         managed_image_il_offset(binary->managed, &code, rva));
}

static uint32_t runtime_frame(struct site *site, enum runtime_work work,
                              struct describer *describer)
{
    static const enum code_kind kinds[WORK_COUNT] = {CODE_RUNTIME, CODE_GC, CODE_JIT};
    while (arrlenu(site->frames) < WORK_COUNT)
        arrput(site->frames, 0);
    if (!site->frames[work])
        site->frames[work] = native_frame(site, kinds[work], describer);
    return site->frames[work];
}

static const char *method_name_at(const struct site *site)
{
    const struct region *region = site ? site->region : NULL;
    if (!region || region->kind == REGION_NATIVE)
        return NULL;
    struct precompiled_code code = {0};
    if (region->kind == REGION_PRECOMPILED) {
        managed_image_find_code(region->binary->managed, (uint32_t)(site->address - region->base),
                                &code);
    } else if (region->compiled->method.token && region->compiled->method.row &&
               region->compiled->method.row->binary) {
        code.definer = region->compiled->method.row->binary->managed;
        code.token = region->compiled->method.token;
    }
    return code.definer ? metadata_method_name(managed_image_metadata(code.definer), code.token)
                        : NULL;
}

// The first samples of a call may be in the runtime, compiling the callee; so frames are made again
// when the callee itself is first seen.
static void name_compiled(struct site *site, const struct site *callee, struct describer *describer,
                          struct code_map *map)
{
    struct code_place place = {(uint32_t)(site->address - site->region->start), !site->interrupted,
                               site->knows_callee ? NULL : method_name_at(callee)};
    if (site->frames && !place.callee)
        return;
    site->knows_callee = place.callee;
    array_clear(site->frames);
    compiled_code_frames(site->region->compiled, &place, describer, map, &site->frames);
}

void site_add_frames(struct site *site, const struct site *callee, enum runtime_work work,
                     struct describer *describer, struct code_map *map, uint32_t **frames)
{
    const struct region *region = site->region;
    if (site->only_frame) {
        arrput(*frames, site->only_frame);
        return;
    }
    if (site->is_runtime) {
        arrput(*frames, runtime_frame(site, site->is_compiler ? WORK_JIT : work, describer));
        return;
    }
    if (region->kind == REGION_COMPILED)
        name_compiled(site, callee, describer, map);
    else if (!site->frames)
        arrput(site->frames, region->kind == REGION_NATIVE
                                 ? native_frame(site, CODE_NATIVE, describer)
                                 : precompiled_frame(site, describer));
    array_each (frame, site->frames)
        arrput(*frames, *frame);
    if (arrlenu(site->frames) == 1) {
        site->only_frame = site->frames[0];
        arrfree(site->frames);
    }
}

bool site_is_osr_origin(const struct site *site, const struct site *callee)
{
    const struct compiled_code *origin = site->region->compiled;
    const struct compiled_code *body = callee ? callee->region->compiled : NULL;
    return origin && body && origin != body && origin->header.function == body->header.function &&
           machine_is_osr_body(body->parts[CODE_PART_INSTRUCTIONS]);
}
