#include "cli/instrumenting.h"

#include "recorder/launch.h"
#include "views/names.h"

enum {
    REFUSALS_SHOWN = 20
};

static struct name_pattern *read_patterns(const struct arguments *arguments, const char *option)
{
    struct name_pattern *patterns = NULL;
    AUTO_ARRAY const char **values = option_values(arguments, option);
    struct error error;
    array_each (value, values) {
        AUTO_FREE char *bare = pattern_without_labels(*value);
        if (!name_patterns_add(&patterns, bare, &error))
            usage_error(arguments, "--%s: %s", option, error.message);
    }
    return patterns;
}

void instrumented_run_init(struct instrumented_run *run, const struct arguments *arguments,
                           struct instrumenter *instrumenter)
{
    run->symbol_paths = option_values(arguments, "symbol-path");
    run->source_paths = option_values(arguments, "source-path");
    instrument_session_init(&run->session, instrumenter, run->symbol_paths,
                            arrlenu(run->symbol_paths), run->source_paths,
                            arrlenu(run->source_paths));
    run->session.includes = read_patterns(arguments, "include");
    run->session.excludes = read_patterns(arguments, "exclude");
    run->session.listing.patterns = read_patterns(arguments, "show-il");
}

void instrumented_run_deinit(struct instrumented_run *run)
{
    instrument_session_deinit(&run->session);
    arrfree(run->symbol_paths);
    arrfree(run->source_paths);
}

static void list_refusals(const struct instrument_session *session)
{
    size_t count = 0;
    AUTO_BUFFER struct buffer name = {0};
    array_each (module, session->modules) {
        if (guest_module_refusal(*module, 0))
            note("not rewritten: all of %s: %s", (*module)->name, guest_module_refusal(*module, 0));
        for (ptrdiff_t i = 0; i < hmlen((*module)->refusals); i++) {
            if (++count > REFUSALS_SHOWN)
                continue;
            guest_module_method_name(*module, (*module)->refusals[i].key, &name);
            note("not rewritten: %s: %s", buffer_text(&name), (*module)->refusals[i].value);
        }
    }
    if (count > REFUSALS_SHOWN)
        note("not rewritten: %zu more methods", count - REFUSALS_SHOWN);
}

bool instrumented_run_execute(struct instrumented_run *run, const struct arguments *arguments)
{
    struct instrument_session *session = &run->session;
    struct error error;
    if (!instrument_session_run(session, arguments->operands, &error)) {
        report_error(&error);
        return false;
    }
    fputs(buffer_text(&session->listing.text), stderr);
    list_refusals(session);
    if (session->failed)
        report_error(&session->failure);
    else if (!session->process_count)
        note("no .NET process started under %s: %s", arguments->operands[0],
             launch_explain_silence());
    return session->process_count && !session->failed;
}

static bool check_matched(const struct name_pattern *patterns, const char *option,
                          const char *scope)
{
    bool all = true;
    array_each (pattern, patterns)
        if (!pattern->matched) {
            note("--%s '%s' matches no method %s", option, pattern->text, scope);
            all = false;
        }
    return all;
}

bool instrumented_run_check_patterns(const struct instrumented_run *run, const char *scope)
{
    const struct instrument_session *session = &run->session;
    bool all = check_matched(session->includes, "include", scope);
    all &= check_matched(session->excludes, "exclude", scope);
    all &= check_matched(session->listing.patterns, "show-il", "that was rewritten");
    return all;
}

int instrumented_run_status(const struct instrumented_run *run, int status)
{
    return run->session.child.exit_code ? run->session.child.exit_code : status;
}
