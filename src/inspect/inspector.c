#include "inspect/inspector.h"

/* Past this, a recording that runs for days says no more, rather than growing. */
enum { MOST_WARNINGS = 100 };

void inspector_init(struct inspector *inspector, const struct inspect_options *options,
                    struct warnings *warnings)
{
    *inspector = (struct inspector){
        .options = *options,
        .warnings = warnings,
        .modules = module_cache_new(warnings),
        .sources = {.stops = options->stops,
                    .is_sampling = options->is_sampling,
                    .warnings = warnings},
    };
    snapshot_init(&inspector->snapshot);
}

void inspector_deinit(struct inspector *inspector)
{
    capture_sources_deinit(&inspector->sources);
    kernel_symbols_deinit(&inspector->kernel);
    snapshot_deinit(&inspector->snapshot);
    module_cache_free(inspector->modules);
    string_table_deinit(&inspector->warned_of);
}

void inspector_warn_once(struct inspector *inspector, struct error *error)
{
    size_t count = inspector->warned_of.strings.count;
    if (error && count < MOST_WARNINGS &&
        string_table_intern(&inspector->warned_of, str_of(error->message)) == count)
        warnings_add(inspector->warnings, "%s", error->message);
    error_free(error);
}
