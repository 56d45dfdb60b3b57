#include "automatic.h"

#include "base/random.h"
#include "base/request.h"
#include "control.h"
#include "globals.h"
#include "hooks.h"
#include "pcntl.h"
#include "signals.h"

enum { QUIET_SECONDS = 60, FATAL_EXIT_STATUS = 255 };

/* Logs at most one line a minute, so that a problem that every request meets does not flood the
 * log. */
static __attribute__((format(printf, 1, 2))) void log_sparingly(const char *format, ...)
{
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns < XHPROF_G(log_quiet_until_ns))
        return;
    XHPROF_G(log_quiet_until_ns) = now_ns + (int64_t)QUIET_SECONDS * NS_PER_S;
    char message[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line("%s", message);
}

static bool is_turned_on(const struct settings *settings)
{
    return settings->auto_share > 0 || (settings->auto_token && *settings->auto_token);
}

static bool is_drawn(const struct settings *settings)
{
    /* A double holds 53 random bits exactly. */
    return settings->auto_share > 0 &&
           (double)(random_bits() >> 11) < settings->auto_share * 0x1p53;
}

static enum auto_mode choose_mode(const struct settings *settings, bool has_token)
{
    enum auto_mode wanted = settings_parse_mode(has_token ? request_wanted_mode() : NULL);
    /* Where PHP can't trace, a request that asks for a trace gets what the others get. */
    if (wanted == MODE_UNKNOWN || (wanted == MODE_TRACE && !settings->tracing))
        return settings_parse_mode(settings->auto_mode);
    return wanted;
}

static bool start(const struct settings *settings)
{
    if (XHPROF_G(automatic).mode == MODE_ALLOCATIONS) {
        const char *failure = control_start_tracking();
        if (failure)
            log_sparingly("cannot track allocations: %s", failure);
        return !failure;
    }
    if (XHPROF_G(automatic).mode == MODE_SAMPLE) {
        struct sampling sampling = settings_sampling(settings, log_sparingly);
        /* A run file needs every stack to start at main(). */
        sampling.max_depth = INT32_MAX;
        sampling.call_paths = settings->auto_sample_paths;
        int error = control_start_sampling(OWNER_SETTINGS, sampling);
        if (error)
            log_sparingly("cannot sample requests: %s", sampler_failure(error));
        return !error;
    }
    if (!settings->tracing) {
        log_sparingly("cannot trace requests, because xhprof.tracing is 0; set it to 1, or set "
                      "xhprof.auto_mode = sample");
        return false;
    }
    settings_check_details(&XHPROF_G(details), log_sparingly);
    control_start_tracing(
        OWNER_SETTINGS,
        (struct trace_options){
            .flags = (unsigned)settings->auto_flags,
            .call_paths = settings->auto_call_paths || settings->auto_timeline_us > 0,
            .timeline = {settings->auto_timeline_us, (size_t)settings->auto_timeline_limit},
        });
    return true;
}

static bool is_worth_saving(const struct profile *profile)
{
    const struct settings *settings = &XHPROF_G(settings);
    const struct automatic *automatic = &XHPROF_G(automatic);
    if (automatic->has_token)
        return true;
    return profile->duration_ns / (NS_PER_S / 1000) >= settings->auto_min_ms &&
           (automatic->ran_out_of_memory || !settings->auto_oom_only);
}

/* Stops the run, and saves it unless the settings leave it out. */
static void save(const zend_execute_data *frame, struct outcome outcome)
{
    const struct settings *settings = &XHPROF_G(settings);
    const struct automatic *automatic = &XHPROF_G(automatic);
    struct run *run = settings_run();
    control_stop(run, frame);
    if (!is_worth_saving(&run->profile))
        return;
    outcome.is_out_of_memory = automatic->ran_out_of_memory;
    outcome.is_fatal |= automatic->saw_fatal_error ||
                        (automatic->saw_user_error && EG(exit_status) == FATAL_EXIT_STATUS);
    store_save(&XHPROF_G(store), &run->profile,
               (struct store_options){
                   .namespace = settings->auto_namespace,
                   .limit = {settings->output_limit, settings->output_rotate},
                   .outcome = outcome,
                   .warn = log_sparingly,
               });
}

static void save_before_death(int signal)
{
    save(EG(current_execute_data),
         (struct outcome){.signal = signal, .is_fatal = signal == 0, .is_killed = true});
}

static void let_go(void)
{
    signals_hold();
    control_discard(settings_run());
    store_end(&XHPROF_G(store));
    signals_release();
}

static void start_or_let_go(void)
{
    if (start(&XHPROF_G(settings)))
        signals_catch(save_before_death);
    else
        let_go();
}

/* Starts a run if this request is chosen. `job` is NULL for a request itself. */
static void begin(const zend_string *job)
{
    const struct settings *settings = &XHPROF_G(settings);
    struct store *store = &XHPROF_G(store);
    bool has_token = request_has_token(settings->auto_token);
    XHPROF_G(automatic) = (struct automatic){
        .is_job = job,
        .has_token = has_token,
        .mode = choose_mode(settings, has_token),
    };
    if (!has_token && !is_drawn(settings))
        return;
    if (!store->folder[0]) {
        log_sparingly("cannot profile requests: set xhprof.output_dir to a folder for the runs");
        return;
    }
    store_begin(store);
    if (job)
        labels_set(&store->meta.labels, "job", ZSTR_VAL(job), ZSTR_LEN(job));
    start_or_let_go();
    if (has_token && run_is_active(settings_run()))
        request_announce_run(store->id);
}

static void end(const zend_execute_data *frame, struct outcome outcome)
{
    if (!run_is_active(settings_run()))
        return;
    signals_hold();
    save(frame, outcome);
    let_go();
}

void automatic_begin(void)
{
    const struct settings *settings = &XHPROF_G(settings);
    /* PHP also calls RINIT for opcache's preloading, which is not a request. */
    if (php_during_module_startup() || !is_turned_on(settings))
        return;
    store_set_folder(&XHPROF_G(store), settings->output_dir);
    begin(NULL);
}

void automatic_end(void)
{
    end(NULL, (struct outcome){0});
}

void automatic_begin_job(const zend_string *name)
{
    if (php_during_module_startup() || !is_turned_on(&XHPROF_G(settings)))
        return;
    /* What a worker did before its first job is no request, unless someone has asked for it. */
    if (XHPROF_G(automatic).is_job || XHPROF_G(automatic).has_token)
        end(EG(current_execute_data), (struct outcome){.goes_on = true});
    else
        let_go();
    begin(name);
}

void automatic_end_job(void)
{
    if (XHPROF_G(automatic).is_job)
        end(EG(current_execute_data), (struct outcome){.goes_on = true});
}

void automatic_label(const zend_string *key, const zend_string *value)
{
    if (!run_is_active(settings_run()))
        return;
    if (!labels_set(&XHPROF_G(store).meta.labels, ZSTR_VAL(key), ZSTR_VAL(value), ZSTR_LEN(value)))
        log_sparingly("dropping the label %s: a run has at most %d", ZSTR_VAL(key), MAX_LABELS);
}

/* The child starts afresh, so that what came before the fork is only in its parent's run. */
static void on_fork_in_child(void)
{
    /* This gives a sampler a new timer, and under the JIT no other checkpoint may come. */
    hooks_poll_samplers(EG(current_execute_data));
    if (!run_is_active(settings_run()))
        return;
    signals_hold();
    store_renew_id(&XHPROF_G(store));
    start_or_let_go();
}

static void on_handler_change(void)
{
    if (run_is_active(settings_run()))
        signals_catch(save_before_death);
}

static bool starts_with(const zend_string *text, const char *start)
{
    return strncmp(ZSTR_VAL(text), start, strlen(start)) == 0;
}

static bool says_out_of_memory(const zend_string *message)
{
    return starts_with(message, "Allowed memory size of ") ||
           starts_with(message, "Out of memory (allocated ");
}

/* The run is saved when the request ends, with the status and the labels that it has by then. */
static void note_out_of_memory(void)
{
    if (!XHPROF_G(automatic).ran_out_of_memory && settings_run()->state == RUN_TRACKING_ALLOCATIONS)
        tracker_tally(&settings_run()->tracker);
    XHPROF_G(automatic).ran_out_of_memory = true;
}

/* PHP tells of an error before the program's handler sees it, and that may handle E_USER_ERROR. */
static void on_error(COMPAT_ERROR_PARAMETERS)
{
    (void)file, (void)line;
    if ((type & E_ERROR) && says_out_of_memory(message))
        note_out_of_memory();
    if (type & (E_ERROR | E_CORE_ERROR | E_COMPILE_ERROR | E_PARSE))
        XHPROF_G(automatic).saw_fatal_error = true;
    else if (type & (E_USER_ERROR | E_RECOVERABLE_ERROR))
        XHPROF_G(automatic).saw_user_error = true;
}

void automatic_startup(void)
{
    zend_observer_error_register(on_error);
    pcntl_observe((struct pcntl_observer){on_fork_in_child, on_handler_change});
    signals_startup();
}

void automatic_shutdown(void)
{
    signals_shutdown();
}
