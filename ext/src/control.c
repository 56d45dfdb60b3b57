#include "control.h"

#include "alloc/heap.h"
#include "globals.h"
#include "hooks.h"

static struct slot_index slot_of_owner[OWNER_COUNT];

void control_startup(void)
{
    for (enum run_owner owner = 0; owner < OWNER_COUNT; owner++)
        slot_of_owner[owner] = XHPROF_G(settings).tracing ? slots_reserve() : NO_SLOTS;
}

static void set_state(struct run *run, enum run_state state)
{
    run->state = state;
    hooks_reroute();
}

static struct run *prepare(enum run_owner owner, unsigned flags, bool has_paths, bool uses_memo)
{
    struct run *run = &XHPROF_G(runs)[owner];
    control_discard(run);
    slots_prepare(&run->slots, slot_of_owner[owner]);
    profile_init(&run->profile, &run->slots, uses_memo ? &run->memo : NULL, flags, has_paths);
    run->profile.functions.skip_builtins = flags & FLAG_NO_BUILTINS;
    run->profile.functions.skip_includes = !XHPROF_G(settings).trace_includes;
    run->profile.functions.details = &XHPROF_G(details);
    return run;
}

static void ignore(struct function_table *functions, zval *names)
{
    if (Z_TYPE_P(names) == IS_STRING) {
        function_table_ignore(functions, Z_STR_P(names));
        return;
    }
    zval *name;
    ZEND_HASH_FOREACH_VAL (Z_ARRVAL_P(names), name) {
        ZVAL_DEREF(name);
        if (Z_TYPE_P(name) == IS_STRING)
            function_table_ignore(functions, Z_STR_P(name));
    }
    ZEND_HASH_FOREACH_END();
}

void control_start_tracing(enum run_owner owner, struct trace_options options)
{
    hooks_observe_all();
    struct run *run =
        prepare(owner, options.flags, options.call_paths, !options.call_paths && !options.ignored);
    run->profile.functions.keep_definitions = options.call_paths;
    if (options.ignored)
        ignore(&run->profile.functions, options.ignored);
    timeline_init(&run->profile.calls, options.timeline);
    tracer_start(&run->tracer, &run->profile);
    set_state(run, RUN_TRACING);
}

int control_start_sampling(enum run_owner owner, struct sampling settings)
{
    hooks_observe_all();
    struct run *run = prepare(owner, 0, true, false);
    int error = sampler_start(&run->sampler, &run->profile, settings);
    if (error)
        profile_deinit(&run->profile);
    else
        set_state(run, RUN_SAMPLING);
    return error;
}

const char *control_start_tracking(void)
{
    struct run *run = prepare(OWNER_SETTINGS, 0, true, false);
    tracker_start(&run->tracker, &run->profile);
    set_state(run, RUN_TRACKING_ALLOCATIONS);
    const char *failure = heap_watch(&run->tracker);
    if (failure)
        control_discard(run);
    return failure;
}

static void stop_tracking(struct run *run)
{
    if (!heap_unwatch())
        log_line("allocations may be missing from a run: another extension hooked PHP's heap");
    tracker_stop(&run->tracker);
}

void control_stop(struct run *run, const zend_execute_data *frame)
{
    if (run->state == RUN_TRACING)
        tracer_stop(&run->tracer);
    else if (run->state == RUN_SAMPLING)
        sampler_stop(&run->sampler, frame);
    else
        stop_tracking(run);
    profile_retire(&run->profile, &run->slots);
    set_state(run, RUN_STOPPED);
}

void control_discard(struct run *run)
{
    if (run_is_active(run))
        control_stop(run, NULL);
    if (run->state == RUN_STOPPED) {
        profile_deinit(&run->profile);
        run->state = RUN_NONE;
    }
}
