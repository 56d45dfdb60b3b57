/* xhstack top: a live view of where processes spend their time. */
#include "top/top.h"
#include "base/clock.h"
#include "cli/target.h"
#include "cli/top_guard.h"

#define SHORTEST_TIME_S 0.05
#define LONGEST_TIME_S 1e9

enum { OPTION_INTERVAL = FIRST_OWN_OPTION };

static struct error *show(struct recorder *recorder, const struct top_options *top)
{
    cli_catch_interrupts();
    struct top_screen *screen = top_screen_open(cli_colour(stdout));
    if (!screen) {
        struct view view = {stdout, cli_columns(stdout), cli_colour(stdout)};
        return top_run_tables(recorder, top, &view);
    }
    top_guard_start(screen);
    struct error *error = top_run_screen(recorder, top, screen);
    top_screen_close(screen);
    top_guard_end();
    return error;
}

static int run_top(int argc, char **argv)
{
    struct options options = {.command = &top_command, .argc = argc, .argv = argv};
    struct top_options top = {.limits.interrupted = cli_interrupted,
                              .interval_ns = NS_PER_SECOND,
                              .warnings = &cli_warnings};
    struct target target;
    target_init(&target);
    target.record.sums_only = true;
    for (int key; (key = options_next(&options));) {
        if (key == 'd')
            top.limits.duration_ns = option_time_ns(&options, SHORTEST_TIME_S, LONGEST_TIME_S);
        else if (key == OPTION_INTERVAL)
            top.interval_ns = option_time_ns(&options, SHORTEST_TIME_S, LONGEST_TIME_S);
        else
            target_read_option(&target, &options);
    }
    for (int i = 0; i < options.operand_count; i++)
        target_read_pids(&target, &options, options.operands[i]);
    if (target.pids.count == 0)
        options_fail(&options, NO_PROCESS_MESSAGE);

    struct recorder *recorder = target_start_recorder(&target);
    int status = EXIT_FAILED;
    if (recorder) {
        status = cli_result(show(recorder, &top));
        recorder_free(recorder);
    }
    target_deinit(&target);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "watch the busiest functions, and what each thread waits for",
    .usage = "(PID... | --process NAME | --cgroup PATH) [OPTIONS]",
    .description =
        "Samples processes, and shows their functions by self and total share, and their\n"
        "threads with request and wait. Keys: s sorts, / filters, p pauses, r resets,\n"
        "w saves the profile, t hides the threads, arrows and Tab scroll, Enter opens\n"
        "a thread's stack, q quits.\n"
        "When the output is not a terminal, it prints a plain table for each interval.",
    .options =
        (const struct cli_option[]){
            SAMPLING_OPTIONS,
            {'d', "duration", "TIME", "quit after this long"},
            {OPTION_INTERVAL, "interval", "TIME", "time between updates (1s)"},
            INSPECT_OPTIONS,
            {0},
        },
    .examples = "xhstack top -p 812 --mode cpu\n"
                "# a PHP-FPM pool, from its master's id\n"
                "xhstack top -p 790 --children --frames php\n"
                "xhstack top -p 812 --interval 10 -d 600 >top.log",
    .run = run_top,
};
