#include "recorder/instrument/cover.h"

#include "recorder/instrument/arena_reader.h"

void pattern_list_add(struct pattern_list *list, const char *pattern, bool may_match_nothing)
{
    arrput(list->patterns, pattern);
    arrput(list->matched, may_match_nothing);
}

static void plan_module(struct instrumenter *self, struct plan_builder *plan)
{
    struct cover *cover = (struct cover *)self;
    struct covered_module module = {plan->module};
    if (plan->module->is_wanted && guest_module_pdb(plan->module, &cover->session->search)) {
        cover_read_documents(cover, &module);
        cover_plan_methods(cover, &module, plan);
    }
    bool lacks_text = false;
    array_each (document, module.documents)
        lacks_text |= document->unread_path != NULL;
    if (!module.methods && plan->module->is_wanted && !lacks_text)
        cover_leave_out(cover, plan->module, "patterns and attributes leave none of its methods");
    module.counter_count = plan->counter_count;
    module.hits = xcalloc(plan->counter_count, sizeof *module.hits);
    arrput(cover->modules, module);
}

static void add_counts(struct covered_module *module, const void *counts)
{
    for (uint32_t i = 0; i < module->counter_count; i++)
        module->hits[i] += ((const uint64_t *)counts)[i];
}

static void collect(struct instrumenter *self, const struct guest_process *process)
{
    struct cover *cover = (struct cover *)self;
    AUTO_ARRAY struct arena_extent *extents = arena_extents(&process->arena, sizeof(uint64_t));
    array_each (extent, extents)
        if (extent->owner < arrlenu(cover->modules) &&
            extent->count == cover->modules[extent->owner].counter_count)
            add_counts(&cover->modules[extent->owner], process->arena.data + extent->items);
    cover->counts_are_low |= ((const struct arena_header *)process->arena.data)->overflowed != 0;
}

static void finish(struct instrumenter *self)
{
    struct cover *cover = (struct cover *)self;
    cover_finish_choosing(cover);
    array_each (module, cover->modules) {
        const struct shared_memory *plan = &module->guest->plan;
        if (!plan->data)
            continue;
        // The counters come last. The header says so too, but a program could have changed that.
        const uint8_t *end = plan->data + plan->size;
        if (cover->instrumenter.mode == MODE_COUNTS)
            add_counts(module, end - module->counter_count * sizeof(uint64_t));
        else
            for (uint32_t i = 0; i < module->counter_count; i++)
                module->hits[i] = (end - module->counter_count)[i] != 0;
        array_each (sum, module->sums)
            module->hits[sum->to] += module->hits[sum->from];
    }
}

void cover_init(struct cover *cover, struct instrument_session *session, bool counts,
                bool includes_generated)
{
    *cover = (struct cover){
        {counts ? MODE_COUNTS : MODE_HITS, cover_wants, plan_module, collect, finish},
        session,
        .includes_generated = includes_generated};
    pattern_list_add(&cover->excluded_attributes, "ExcludeFromCodeCoverage", true);
    pattern_list_add(&cover->excluded_attributes, "ExcludeFromCoverage", true);
    if (!includes_generated)
        pattern_list_add(&cover->excluded_attributes, "GeneratedCode", true);
}

void cover_deinit(struct cover *cover)
{
    array_each (module, cover->modules) {
        array_each (document, module->documents) {
            free(document->path);
            free(document->checksum);
            free(document->unread_path);
            buffer_deinit(&document->text);
        }
        arrfree(module->documents);
        arrfree(module->methods);
        arrfree(module->points);
        arrfree(module->edges);
        arrfree(module->sums);
        free(module->hits);
    }
    arrfree(cover->modules);
    arrfree(cover->excluded_files.patterns);
    arrfree(cover->excluded_files.matched);
    arrfree(cover->excluded_attributes.patterns);
    arrfree(cover->excluded_attributes.matched);
    array_each (folder, cover->own_folders)
        free(*folder);
    arrfree(cover->own_folders);
    array_each (module, cover->passed_over) {
        free(module->name);
        free(module->path);
        free(module->why);
    }
    arrfree(cover->passed_over);
}
