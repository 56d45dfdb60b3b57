#include "hooks.h"

#include "base/builtins.h"
#include "base/log.h"
#include "globals.h"
#include "sample/interrupt.h"

static zend_op_array *(*next_compile_file)(zend_file_handle *file, int type);
static zend_op_array *(*next_compile_string)(COMPAT_EVAL_PARAMETERS);
static int (*next_collect_cycles)(void);
static zend_result (*next_post_startup)(void);

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator
#define for_each_run(each) \
    for (struct run *each = XHPROF_G(runs); (each) < XHPROF_G(runs) + OWNER_COUNT; (each)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Runs `cleanup` after `work`, even if a fatal error jumps out of it. */
#define TRY_FINALLY(work, cleanup) \
    do {                           \
        bool bailed_out = false;   \
        zend_try                   \
        {                          \
            work;                  \
        }                          \
        zend_catch                 \
        {                          \
            bailed_out = true;     \
        }                          \
        zend_end_try();            \
        cleanup;                   \
        if (bailed_out)            \
            zend_bailout();        \
    } while (0)

static enum route route_to(const struct run *run)
{
    if (run->state == RUN_SAMPLING)
        return ROUTE_SAMPLER;
    if (tracer_has_fast_timeline(&run->tracer))
        return ROUTE_TIMELINE;
    if (!tracer_has_fast_path(&run->tracer))
        return ROUTE_EVERY_RUN;
    if (tracer_is_metered(&run->tracer))
        return ROUTE_METERED_TRACER;
    return run == program_run() ? ROUTE_FAST_TRACER_OF_PROGRAM : ROUTE_FAST_TRACER;
}

void hooks_reroute(void)
{
    enum route route = ROUTE_NOWHERE;
    for_each_run(run)
    {
        if (run_follows_calls(run)) {
            route = route == ROUTE_NOWHERE ? route_to(run) : ROUTE_EVERY_RUN;
            XHPROF_G(only_run) = run;
        }
    }
    XHPROF_G(route) = route;
}

/* Calls */

static zend_never_inline void begin_in_every_run(zend_execute_data *frame)
{
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            tracer_begin(&run->tracer, frame);
        else if (run->state == RUN_SAMPLING)
            sampler_begin(&run->sampler, frame);
    }
}

static zend_never_inline void end_in_every_run(const zend_execute_data *frame)
{
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            tracer_end(&run->tracer, frame);
        else if (run->state == RUN_SAMPLING)
            sampler_end(&run->sampler, frame);
    }
}

static zend_never_inline void begin_in_only_tracer(zend_execute_data *frame, bool is_builtin)
{
    struct run *run = XHPROF_G(only_run);
    if (XHPROF_G(route) == ROUTE_METERED_TRACER)
        tracer_begin_fast(&run->tracer, &run->profile, frame, is_builtin, true);
    else
        tracer_begin_fast(&run->tracer, &run->profile, frame, is_builtin, false);
}

static zend_never_inline void end_in_metered_tracer(const zend_execute_data *frame)
{
    struct run *run = XHPROF_G(only_run);
    tracer_end_fast(&run->tracer, &run->profile, frame, true);
}

static zend_never_inline void begin_in_timeline(zend_execute_data *frame, bool is_builtin)
{
    struct run *run = &XHPROF_G(runs)[OWNER_SETTINGS];
    tracer_begin_timed(&run->tracer, &run->profile, frame, is_builtin);
}

static zend_never_inline void end_in_timeline(const zend_execute_data *frame)
{
    tracer_end_timed(&XHPROF_G(runs)[OWNER_SETTINGS].tracer, frame);
}

static zend_always_inline void begin(zend_execute_data *frame, bool is_builtin)
{
    enum route route = XHPROF_G(route);
    if (EXPECTED(route == ROUTE_FAST_TRACER_OF_PROGRAM))
        tracer_begin_fast(&program_run()->tracer, &program_run()->profile, frame, is_builtin,
                          false);
    else if (route == ROUTE_SAMPLER ? sampler_can_skip_begin(&XHPROF_G(only_run)->sampler)
                                    : route == ROUTE_NOWHERE)
        return;
    else if (route == ROUTE_FAST_TRACER || route == ROUTE_METERED_TRACER)
        begin_in_only_tracer(frame, is_builtin);
    else if (route == ROUTE_TIMELINE)
        begin_in_timeline(frame, is_builtin);
    else
        begin_in_every_run(frame);
}

static void user_code_begin(zend_execute_data *frame)
{
    begin(frame, false);
}

static void get_hook_begin(zend_execute_data *frame)
{
    compat_clear_property_cache(frame->prev_execute_data);
    user_code_begin(frame);
}

static void builtin_begin(zend_execute_data *frame)
{
    begin(frame, true);
}

static void call_end(zend_execute_data *frame, zval *result)
{
    (void)result;
    enum route route = XHPROF_G(route);
    struct run *run = XHPROF_G(only_run);
    if (EXPECTED(route == ROUTE_FAST_TRACER_OF_PROGRAM))
        tracer_end_fast(&program_run()->tracer, &program_run()->profile, frame, false);
    else if (route == ROUTE_SAMPLER ? sampler_can_skip_end(&run->sampler, frame)
                                    : route == ROUTE_NOWHERE)
        return;
    else if (route == ROUTE_FAST_TRACER)
        tracer_end_fast(&run->tracer, &run->profile, frame, false);
    else if (route == ROUTE_METERED_TRACER)
        end_in_metered_tracer(frame);
    else if (route == ROUTE_TIMELINE)
        end_in_timeline(frame);
    else
        end_in_every_run(frame);
}

static zend_observer_fcall_handlers handlers_for(const zend_function *function)
{
    return (zend_observer_fcall_handlers){
        .begin = ZEND_USER_CODE(function->type) ? user_code_begin : builtin_begin,
        .end = call_end,
    };
}

/* PHP asks this once for each function in each request. Even handlers that return at once double
 * the cost of an idle observer. So if no run is under way and PHP lets us add the handlers later,
 * the function is only remembered, for hooks_observe_all(). */
static zend_observer_fcall_handlers choose_handlers(zend_execute_data *frame)
{
    if (compat_is_get_hook(frame->func))
        return (zend_observer_fcall_handlers){get_hook_begin, call_end};
    bool is_idle = !run_follows_calls(program_run()) && !run_follows_calls(settings_run());
    if (!is_idle || !compat_can_observe_later(frame->func))
        return handlers_for(frame->func);
    buffer_append(&XHPROF_G(unobserved), &frame->func, sizeof frame->func);
    return (zend_observer_fcall_handlers){0};
}

void hooks_observe_all(void)
{
    zend_function **functions = (zend_function **)XHPROF_G(unobserved).bytes;
    for (size_t i = 0; i < XHPROF_G(unobserved).length / sizeof *functions; i++)
        compat_observe(functions[i], handlers_for(functions[i]));
    XHPROF_G(unobserved).length = 0;
}

/* Builtins whose handler is wrapped */

static zend_never_inline void call_observed(zif_handler original, INTERNAL_FUNCTION_PARAMETERS)
{
    builtin_begin(execute_data);
    TRY_FINALLY(original(INTERNAL_FUNCTION_PARAM_PASSTHRU), call_end(execute_data, NULL));
}

static ZEND_NAMED_FUNCTION(builtin_wrapper)
{
    zif_handler original = builtin_original(execute_data->func);
    if (XHPROF_G(route) == ROUTE_NOWHERE)
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    else
        call_observed(original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

void hooks_poll_samplers(const zend_execute_data *frame)
{
    for_each_run(run)
    {
        if (run->state == RUN_SAMPLING)
            sampler_poll(&run->sampler, frame);
    }
}

/* Without an observer, this lets a sampler read a query before the call's arguments are freed.
 * Samples that are due beforehand may be of an earlier call. */
static ZEND_NAMED_FUNCTION(detailed_builtin_wrapper)
{
    hooks_poll_samplers(execute_data->prev_execute_data);
    builtin_original(execute_data->func)(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    hooks_poll_samplers(execute_data);
}

static bool has_details(const zend_function *builtin)
{
    struct buffer text = {0};
    name_function(&text, builtin);
    zend_string *name = zend_string_init(text.bytes, text.length, true);
    bool found = details_may_have_source(name);
    zend_string_release(name);
    buffer_deinit(&text);
    return found;
}

static ZEND_NAMED_FUNCTION(prepare_wrapper)
{
    struct details *details = &XHPROF_G(details);
    statements_prepare(&details->statements, details_level(details) != DETAIL_NONE,
                       INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

/* Compiling */

/* Compiling shows as a call in profiles, but has no frame. This takes the frame's place. */
struct compilation {
    const char *prefix, *name;
};

static uint32_t compilation_id(struct run *run, const struct compilation *compilation)
{
    return function_id_of_name(&run->profile.functions, compilation->prefix, compilation->name);
}

static void begin_compiling(const struct compilation *compilation)
{
    hooks_poll_samplers(EG(current_execute_data));
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            tracer_open(&run->tracer, compilation, compilation_id(run, compilation));
    }
}

static void end_compiling(const struct compilation *compilation)
{
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            tracer_close(&run->tracer, compilation);
        else if (run->state == RUN_SAMPLING && timer_is_due(&run->sampler.timer))
            sampler_take(&run->sampler, EG(current_execute_data), compilation_id(run, compilation));
    }
}

static zend_op_array *compile_file_observed(zend_file_handle *file, int type)
{
    if (XHPROF_G(route) == ROUTE_NOWHERE)
        return next_compile_file(file, type);
    /* The name is copied, because compiling a Phar archive replaces the handle's own. */
    char name[MAXPATHLEN];
    strlcpy(name, name_short_path(compat_file_name(file)), sizeof name);
    struct compilation compilation = {"load::", name};
    zend_op_array *volatile code = NULL;
    begin_compiling(&compilation);
    TRY_FINALLY(code = next_compile_file(file, type), end_compiling(&compilation));
    return code;
}

static zend_op_array *compile_string_observed(COMPAT_EVAL_PARAMETERS)
{
    if (XHPROF_G(route) == ROUTE_NOWHERE)
        return next_compile_string(COMPAT_EVAL_ARGUMENTS);
    struct compilation compilation = {"eval::", description};
    zend_op_array *volatile code = NULL;
    begin_compiling(&compilation);
    TRY_FINALLY(code = next_compile_string(COMPAT_EVAL_ARGUMENTS), end_compiling(&compilation));
    return code;
}

/* The garbage collector */

static void begin_collecting(const struct collection *collection)
{
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            tracer_open(&run->tracer, collection,
                        function_id_of_name(&run->profile.functions, NAME_COLLECTOR, ""));
        else if (run->state == RUN_SAMPLING)
            sampler_begin_collecting(&run->sampler, collection);
    }
}

static void end_collecting(const struct collection *collection)
{
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            tracer_close(&run->tracer, collection);
        else if (run->state == RUN_SAMPLING)
            sampler_end_collecting(&run->sampler, collection);
    }
}

static int collect_cycles_observed(void)
{
    if (XHPROF_G(route) == ROUTE_NOWHERE || !XHPROF_G(settings).gc_frame)
        return next_collect_cycles();
    struct collection collection = {EG(current_execute_data)};
    volatile int freed = 0;
    begin_collecting(&collection);
    TRY_FINALLY(freed = next_collect_cycles(), end_collecting(&collection));
    return freed;
}

/* Fibers, forks and start-up */

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
    hooks_poll_samplers(EG(current_execute_data));
    for_each_run(run)
    {
        if (run->state != RUN_TRACING)
            continue;
        if (compat_fiber_is_entered(to))
            tracer_enter_fiber(&run->tracer, to);
        else
            tracer_leave_fiber(&run->tracer, from, compat_fiber_has_ended(from));
    }
}

static void on_fork_in_child(void)
{
    if (!globals_exist())
        return;
    for_each_run(run)
    {
        if (run->state == RUN_TRACING)
            meter_after_fork(&run->tracer.meter);
        else if (run->state == RUN_SAMPLING)
            sampler_after_fork(&run->sampler);
    }
}

/* The moment to wrap builtins: every extension has registered its functions, and opcache has not
 * preloaded anything yet. */
static zend_result on_post_startup(void)
{
    statements_wrap_builtins(prepare_wrapper);
    interrupt_watch_jit();
    if (!XHPROF_G(settings).tracing) {
        glimpse_startup();
        if (!interrupt_is_safe() && naming_is_on(&XHPROF_G(details).naming))
            log_line("under the JIT, samples have no names from xhprof.name_by_argument; set "
                     "xhprof.tracing = 1 to have them");
        if (!builtins_wrap(detailed_builtin_wrapper, has_details))
            log_line("queries will be missing from samples: too many other extensions are loaded");
    } else if (!COMPAT_OBSERVES_BUILTINS && !builtins_wrap(builtin_wrapper, NULL)) {
        log_line("builtins will be missing from profiles: too many other extensions are loaded");
    }
    return next_post_startup ? next_post_startup() : SUCCESS;
}

void hooks_install(void)
{
    if (XHPROF_G(settings).tracing)
        zend_observer_fcall_register(choose_handlers);
    compat_observe_fibers(on_fiber_switch);
    interrupt_install(hooks_poll_samplers);
    pthread_atfork(NULL, NULL, on_fork_in_child);

    next_compile_file = zend_compile_file;
    zend_compile_file = compile_file_observed;
    next_compile_string = zend_compile_string;
    zend_compile_string = compile_string_observed;
    next_collect_cycles = gc_collect_cycles;
    gc_collect_cycles = collect_cycles_observed;
    next_post_startup = zend_post_startup_cb;
    zend_post_startup_cb = on_post_startup;
}

void hooks_end_request(void)
{
    buffer_deinit(&XHPROF_G(unobserved));
    interrupt_end_request();
}

void hooks_uninstall(void)
{
    if (!next_compile_file)
        return;
    zend_compile_file = next_compile_file;
    zend_compile_string = next_compile_string;
    gc_collect_cycles = next_collect_cycles;
    interrupt_uninstall();
    glimpse_shutdown();
    builtins_shutdown();
}
