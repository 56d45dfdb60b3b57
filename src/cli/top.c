/* xhstack top: a live view of where processes spend their time. */
#include "base/clock.h"
#include "cli/target.h"
#include "cli/top_guard.h"
#include "formats/format.h"
#include "top/snapshot.h"

enum { OPTION_INTERVAL = FIRST_OWN_OPTION };

#define KEY_DELAY_NS (40 * NS_PER_MS)
#define FIRST_UPDATE_NS (250 * NS_PER_MS)

struct top {
    struct recorder *recorder;
    struct top_snapshot snapshot;
    int64_t interval_ns, end_ns;
    struct top_screen *screen; /* NULL for plain tables */
    bool paused;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static bool has_target(const struct top *top)
{
    return recorder_process_count(top->recorder) > 0;
}

static bool is_over(const struct top *top)
{
    return cli_interrupted() || monotonic_ns() >= top->end_ns;
}

static void sample_until(struct top *top, int64_t deadline_ns)
{
    while (has_target(top) && !is_over(top) && monotonic_ns() < deadline_ns)
        recorder_step(top->recorder, earlier(deadline_ns, top->end_ns));
}

static void reset(struct top *top)
{
    struct profile discarded;
    recorder_take(top->recorder, &discarded);
    profile_deinit(&discarded);
}

/* Each table covers the time since the one before, as befits a log. */
static struct error *print_tables(struct top *top)
{
    struct view view = {stdout, cli_columns(stdout), cli_colour(stdout)};
    for (bool first = true; has_target(top) && (first || !is_over(top)) && !ferror(stdout);
         first = false) {
        sample_until(top, monotonic_ns() + top->interval_ns);
        if (!first && recorder_counts(top->recorder)->rounds == 0)
            continue;
        struct error *error = top_snapshot_take(&top->snapshot, top->recorder, true);
        if (error)
            return error;
        fputs(first ? "" : "\n", stdout);
        top_print(&top->snapshot.data, &view);
        fflush(stdout);
        reset(top);
        recorder_resume(top->recorder);
    }
    if (!has_target(top))
        cli_say("the target has ended");
    return NULL;
}

static void save(struct top *top)
{
    const char *path = top_screen_save_path(top->screen);
    const struct profile *profile = &top->snapshot.profile;
    struct write_options options = {.title = profile_fact(profile, STR("program")),
                                    .warnings = &cli_warnings};
    const struct format *format;
    struct error *error = format_for_output(path, NULL, &format);
    if (!error)
        error = format_write_file(format, profile, &options, path);
    if (error)
        top_screen_say(top->screen, str_of(error->message));
    else
        warnings_add(&cli_warnings, "saved %s", path);
    error_free(error);
}

static void draw(struct top *top)
{
    struct str status = top->paused ? STR("paused") : STR("");
    top_screen_draw(top->screen, &top->snapshot.data,
                    has_target(top) ? status : STR("the target has ended"));
}

/* The time that this takes is a pause, not a run of missed rounds. */
static struct error *update(struct top *top)
{
    struct error *error =
        top_snapshot_take(&top->snapshot, top->recorder, !top->paused && has_target(top));
    if (!error)
        draw(top);
    recorder_resume(top->recorder);
    return error;
}

static struct error *obey(struct top *top, enum top_request request)
{
    if (request == TOP_PAUSE)
        top->paused = !top->paused;
    else if (request == TOP_RESET)
        reset(top);
    else if (request == TOP_QUIT)
        top->end_ns = 0;
    bool needs_figures = request != TOP_REDRAW && request != TOP_QUIT;
    struct error *error = needs_figures ? update(top) : NULL;
    if (!error && request == TOP_SAVE)
        save(top);
    if (!error)
        draw(top);
    return error;
}

/* When the target ends the view stays, so that what was sampled can still be read and saved. */
static struct error *show_screen(struct top *top)
{
    struct error *error = update(top);
    int64_t update_ns = monotonic_ns() + earlier(top->interval_ns, FIRST_UPDATE_NS);
    while (!error && !is_over(top)) {
        if (top->paused || !has_target(top)) {
            nanosleep(&(struct timespec){.tv_nsec = KEY_DELAY_NS}, NULL);
        } else {
            sample_until(top, earlier(update_ns, monotonic_ns() + KEY_DELAY_NS));
            if (monotonic_ns() >= update_ns || !has_target(top)) {
                error = update(top);
                update_ns = monotonic_ns() + top->interval_ns;
            }
        }
        for (enum top_request request; !error && (request = top_screen_poll(top->screen));)
            error = obey(top, request);
    }
    return error;
}

static struct error *watch(struct top *top)
{
    cli_catch_interrupts();
    top->screen = top_screen_open(cli_colour(stdout));
    if (!top->screen)
        return print_tables(top);
    top_guard_start(top->screen);
    struct error *error = show_screen(top);
    top_screen_close(top->screen);
    top_guard_end();
    return error;
}

static int64_t option_ns(const struct options *options)
{
    return (int64_t)(option_number(options, 0.05, 1e9) * NS_PER_SECOND);
}

static int run_top(int argc, char **argv)
{
    struct options options = {.command = &top_command, .argc = argc, .argv = argv};
    struct top top = {.interval_ns = NS_PER_SECOND};
    int64_t duration_ns = 0;
    struct target target;
    target_init(&target);
    for (int key; (key = options_next(&options));) {
        if (key == 'd')
            duration_ns = option_ns(&options);
        else if (key == OPTION_INTERVAL)
            top.interval_ns = option_ns(&options);
        else
            target_read_option(&target, &options);
    }
    for (int i = 0; i < options.operand_count; i++)
        target_read_pids(&target, &options, options.operands[i]);
    if (target.pids.count == 0)
        options_fail(&options, "no process given; add -p PID");

    top.recorder = target_start_recorder(&target);
    int status = EXIT_FAILED;
    if (top.recorder) {
        top.end_ns = duration_ns ? monotonic_ns() + duration_ns : INT64_MAX;
        status = cli_result(watch(&top));
        top_snapshot_deinit(&top.snapshot);
        recorder_free(top.recorder);
    }
    target_deinit(&target);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "watch the busiest functions, and what each thread waits for",
    .usage = "(-p PID)... [--children] [OPTIONS]",
    .description =
        "Samples processes, and shows their functions by self and total share, and their\n"
        "threads with request and wait. Keys: s sorts, / filters, p pauses, r resets,\n"
        "w saves the profile, t hides the threads, arrows and Tab scroll, q quits.\n"
        "When the output is not a terminal, it prints a plain table for each interval.",
    .options =
        (const struct cli_option[]){
            SAMPLING_OPTIONS,
            {'d', "duration", "SECONDS", "quit after this long"},
            {OPTION_INTERVAL, "interval", "SECONDS", "time between updates (1)"},
            INSPECT_OPTIONS,
            {0},
        },
    .examples = "xhstack top -p 812 --mode cpu\n"
                "# a PHP-FPM pool, from its master's id\n"
                "xhstack top -p 790 --children --frames php\n"
                "xhstack top -p 812 --interval 10 -d 600 >top.log",
    .run = run_top,
};
