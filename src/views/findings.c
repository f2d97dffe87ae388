#include "views/findings.h"

#include "base/text.h"
#include "views/costs.h"
#include "views/names.h"
#include "views/runtime_activity.h"

enum {
    MAX_FINDINGS = 5,
    // With fewer samples, a share says too little to conclude anything.
    LEAST_SAMPLES = 50,
    // The shares, in percent, from which each finding is made.
    REFUSED_PERCENT = 5,
    JIT_PERCENT = 20,
    TIER0_PERCENT = 10,
    GC_PERCENT = 15,
    PAUSE_PERCENT = 10,
    EXCEPTION_PERCENT = 10,
    POLL_PERCENT = 10,
    DROPPED_PERCENT = 1
};

struct facts {
    const struct view *view;
    struct runtime_activity activity;
    struct cost *kinds;
    struct finding *findings;
};

#define TIME(value) quantity(UNIT_NANOSECONDS, value).text
#define COUNT(value) quantity(UNIT_COUNT, value).text

static void add(struct facts *facts, struct finding finding)
{
    arrput(facts->findings, finding);
}

// The loads of modules whose precompiled code was refused, by module.
static struct cost *refused_loads(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct cost *loads = NULL;
    for (uint32_t module = 0; module < arrlenu(profile->modules); module++)
        arrput(loads, ((struct cost){module}));
    array_each (load, profile->method_loads) {
        uint32_t module = profile->functions[load->function].module;
        if (loads && profile->modules[module].image.use == IMAGE_REFUSED &&
            load->outcome != METHOD_RECOMPILED && view_covers(view, load->thread, load->time)) {
            loads[module].seen = true;
            loads[module].self += load->duration;
            loads[module].calls += load->outcome != METHOD_ADDITIONAL;
        }
    }
    costs_rank(loads);
    return loads;
}

static bool find_refused_images(struct facts *facts)
{
    const struct view *view = facts->view;
    AUTO_ARRAY struct cost *loads = refused_loads(view);
    uint64_t time = 0, methods = 0;
    array_each (load, loads) {
        time += load->self;
        methods += load->calls;
    }
    double percent = percent_of(min_u64(time, view->whole), view->whole);
    if (!loads || percent < REFUSED_PERCENT)
        return false;
    const struct profile_module *worst = &view->profile->modules[loads[0].key];
    size_t others = arrlenu(loads) - 1;
    AUTO_FREE char *more = others ? xasprintf(" and %zu more", others) : xstrdup("");
    add(facts,
        (struct finding){
            "refused-image",
            xasprintf("The precompiled code of %s%s was refused, so the JIT did that work again.",
                      worst->name, more),
            xasprintf("%s method%s took %s to compile, %.0f%% of the CPU time. Reason: %s.",
                      COUNT(methods), methods == 1 ? "" : "s", TIME(time), percent,
                      worst->image.reason),
            xasprintf("%s%s'clrlens images' gives each module's verdict.", worst->image.remedy,
                      *worst->image.remedy ? "; " : ""),
            percent, .module = loads[0].key});
    char *advice = arrlast(facts->findings).advice;
    if (*advice >= 'a' && *advice <= 'z')
        *advice = (char)(*advice - 'a' + 'A');
    return true;
}

static void find_jit_time(struct facts *facts)
{
    const struct runtime_activity *activity = &facts->activity;
    uint64_t time = facts->kinds[CODE_JIT].total;
    double percent = percent_of(time, facts->view->whole);
    if (percent < JIT_PERCENT)
        return;
    bool mostly_tiering = activity->recompiled.time > activity->compiled.time;
    add(facts,
        (struct finding){
            "jit-time", xasprintf("%.0f%% of the CPU time went to compiling code.", percent),
            xasprintf("The JIT was on the stack for %s. It compiled %s methods for the first time "
                      "and %s again for a higher tier.",
                      TIME(time), COUNT(activity->compiled.count),
                      COUNT(activity->recompiled.count)),
            xstrdup(mostly_tiering
                        ? "Tiering ends once the program is warm; --from leaves the warm-up out."
                        : "Publishing with PublishReadyToRun moves most first compilations to the "
                          "build."),
            percent});
}

static void find_tier0_method(struct facts *facts)
{
    const struct view *view = facts->view;
    const struct profile *profile = view->profile;
    AUTO_FREE uint64_t *times = xcalloc(arrlenu(profile->functions), sizeof *times);
    uint32_t hottest = 0;
    for (size_t stack = 1; stack < arrlenu(profile->stacks); stack++) {
        uint32_t frame = profile->stacks[stack].frame;
        if (!view->self[stack] || profile->frames[frame].kind != CODE_TIER0)
            continue;
        uint32_t function = view->function_of[frame];
        if (*function_name(view, function) == '[') // such as the task machinery: many methods
            continue;
        times[function] += view->self[stack];
        hottest = times[function] > times[hottest] ? function : hottest;
    }
    double percent = percent_of(times[hottest], view->whole);
    if (percent < TIER0_PERCENT)
        return;
    add(facts,
        (struct finding){
            "hot-tier0",
            xasprintf("%s is hot but ran without optimization.", function_name(view, hottest)),
            xasprintf("Its tier-0 code took %s, %.0f%% of the CPU time.", TIME(times[hottest]),
                      percent),
            xstrdup("Check that this is a Release build. In a short run, TieredCompilation=false "
                    "optimizes from the start."),
            percent, hottest, view->profile->functions[hottest].module});
}

static void find_gc_time(struct facts *facts)
{
    const struct runtime_activity *activity = &facts->activity;
    double cpu = percent_of(facts->kinds[CODE_GC].total, facts->view->whole);
    double paused = percent_of(min_u64(activity->pauses.time, activity->span), activity->span);
    if (cpu < GC_PERCENT && paused < PAUSE_PERCENT)
        return;
    struct buffer evidence = {0};
    if (cpu > 0)
        buffer_printf(&evidence, "The collector was on the stack for %s.%s",
                      TIME(facts->kinds[CODE_GC].total), activity->pauses.count ? " " : "");
    if (activity->pauses.count)
        buffer_printf(&evidence, "Its pauses (%s) took %s, the longest %s.",
                      COUNT(activity->pauses.count), TIME(activity->pauses.time),
                      TIME(activity->pauses.longest));
    add(facts, (struct finding){
                   "gc-time",
                   cpu >= GC_PERCENT
                       ? xasprintf("%.0f%% of the CPU time went to garbage collection.", cpu)
                       : xasprintf("Garbage collection paused the program for %.0f%% of the time.",
                                   paused),
                   evidence.data, xstrdup("'clrlens record --alloc' shows what allocates."),
                   cpu >= GC_PERCENT ? cpu : paused});
}

static bool dispatches_exceptions(const char *name)
{
    static const char *const prefixes[] = {"System.Runtime.EH.", "IL_Throw", "IL_Rethrow",
                                           "DispatchManagedException", "ProcessCLRException"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

static void find_exception_time(struct facts *facts)
{
    const struct view *view = facts->view;
    AUTO_FREE bool *dispatches = xcalloc(arrlenu(view->profile->functions), sizeof *dispatches);
    bool any = false;
    for (uint32_t i = 0; i < arrlenu(view->profile->functions); i++)
        any |= dispatches[i] = dispatches_exceptions(function_name(view, i));
    if (!any)
        return;
    AUTO_ARRAY uint32_t *key_of = NULL;
    array_each (frame, view->profile->frames)
        arrput(key_of, dispatches[frame->function]);
    AUTO_ARRAY struct cost *costs = costs_by_key(view, key_of, 2);
    double percent = percent_of(costs[1].total, view->whole);
    if (percent >= EXCEPTION_PERCENT)
        add(facts, (struct finding){
                       "exception-time",
                       xasprintf("%.0f%% of the CPU time went to throwing and catching exceptions.",
                                 percent),
                       xasprintf("The runtime's exception dispatch was on the stack for %s.",
                                 TIME(costs[1].total)),
                       xstrdup("'clrlens record --exceptions' shows their types and throw sites."),
                       percent});
}

static void find_safe_point_bias(struct facts *facts)
{
    const struct view *view = facts->view;
    AUTO_ARRAY struct cost *costs = costs_by_function(view);
    uint64_t time = 0;
    array_each (cost, costs)
        if (cost->self &&
            text_starts_with(function_name(view, cost->key), "System.Threading.Thread.") &&
            strstr(function_name(view, cost->key), "PollGC"))
            time += cost->self;
    double percent = percent_of(time, view->whole);
    if (percent >= POLL_PERCENT)
        add(facts, (struct finding){
                       "safe-point-bias",
                       xasprintf("%.0f%% of the time is blamed on the GC poll, which does no work.",
                                 percent),
                       xasprintf("EventPipe samples a thread only at a safe point, so %s belongs "
                                 "to the code before the poll.",
                                 TIME(time)),
                       xstrdup("'clrlens record' samples the running instruction."), percent});
}

static void find_starvation(struct facts *facts)
{
    const struct runtime_activity *activity = &facts->activity;
    if (activity->starvations < 2)
        return;
    add(facts,
        (struct finding){"thread-pool-starvation", xstrdup("The thread pool was starved."),
                         xasprintf("It added a thread %s times because queued work was not "
                                   "running, and reached %s workers.",
                                   COUNT(activity->starvations), COUNT(activity->most_workers)),
                         xstrdup("'clrlens record --wall' shows where its threads block."), 100});
}

// Only the CPU clock's samples count as dropped samples; the rest are dropped events.
static void find_dropped_samples(struct facts *facts)
{
    const struct profile *profile = facts->view->profile;
    uint64_t dropped = profile->info.dropped_samples, taken = dropped;
    array_each (sample, profile->samples)
        taken += sample->event == EVENT_CPU ? sample->count : 0;
    double percent = percent_of(dropped, taken);
    if (percent >= DROPPED_PERCENT)
        add(facts,
            (struct finding){
                "dropped-samples",
                xasprintf("%.0f%% of the samples were dropped, so the shares may be off.", percent),
                xasprintf("The recorder could not keep up with %s of %s samples.", COUNT(dropped),
                          COUNT(taken)),
                xstrdup("Record with a lower --rate."), percent});
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->percent != b->percent ? (a->percent < b->percent ? 1 : -1) : strcmp(a->id, b->id);
}

static void finding_deinit(struct finding finding)
{
    free(finding.title);
    free(finding.evidence);
    free(finding.advice);
}

struct finding *findings_of(const struct view *view)
{
    // Shares of a few functions' stacks say nothing about the program.
    if (view->selection.function || view->calls)
        return NULL;
    struct facts facts = {view, runtime_activity(view)};
    if (view->selection.event == EVENT_CPU && view_sample_count(view) >= LEAST_SAMPLES) {
        facts.kinds = costs_by_kind(view);
        if (!find_refused_images(&facts))
            find_jit_time(&facts);
        if (strcmp(view->profile->info.source, "nettrace") == 0)
            find_safe_point_bias(&facts);
        else
            find_tier0_method(&facts);
        find_gc_time(&facts);
        find_exception_time(&facts);
        arrfree(facts.kinds);
    }
    find_starvation(&facts);
    if (view->selection.event <= EVENT_WALL)
        find_dropped_samples(&facts);
    array_sort(facts.findings, compare_findings);
    while (arrlenu(facts.findings) > MAX_FINDINGS)
        finding_deinit(arrpop(facts.findings));
    return facts.findings;
}

void findings_free(struct finding *findings)
{
    array_each (finding, findings)
        finding_deinit(*finding);
    arrfree(findings);
}

void findings_write(const struct view *view, struct output *out)
{
    static const struct column columns[] = {
        {"id"}, {"title"}, {"evidence"}, {"advice"}, {"percent", .type = COLUMN_PERCENT}};
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    struct finding *findings = findings_of(view);
    array_each (finding, findings) {
        output_line(out, "* %s", finding->title);
        output_line(out, "  %s %s", finding->evidence, finding->advice);
        table_text(&table, finding->id);
        table_text(&table, finding->title);
        table_text(&table, finding->evidence);
        table_text(&table, finding->advice);
        table_percent(&table, finding->percent);
    }
    if (findings)
        output_blank_line(out);
    if (out->format == OUTPUT_JSON)
        output_table(out, "findings", &table);
    findings_free(findings);
}
