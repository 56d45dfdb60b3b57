/* xhstack watch: a flight recorder that saves each stall. */
#include <math.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/target.h"
#include "watch/watch.h"

enum {
    OPTION_SLOWER_THAN = FIRST_OWN_OPTION,
    OPTION_PID_FILE,
    OPTION_MAX_DISK,
    OPTION_MAX_SAVES,
    OPTION_FORMAT,
};

enum { BYTES_PER_MIB = 1 << 20, DEFAULT_DISK_MIB = 100, DEFAULT_SAVES_A_MINUTE = 60 };

/* With fewer rounds in a stall, chance would make many. */
enum { FEWEST_ROUNDS_IN_A_STALL = 5, HIGHEST_CHOSEN_RATE = 1000 };

struct watch_request {
    struct target target;
    struct loop_limits limits;
    struct watch_options watch;
    const char *pid_file;
    bool has_rate;
};

static void choose_rate(const struct options *options, struct watch_request *request)
{
    double *rate = &request->target.record.rate;
    double needed =
        FEWEST_ROUNDS_IN_A_STALL * (double)NS_PER_SECOND / (double)request->watch.slower_than_ns;
    if (*rate == 0)
        options_fail(options, "watch needs a steady rate; give -r a number");
    if (*rate >= needed)
        return;
    if (request->has_rate || needed > HIGHEST_CHOSEN_RATE)
        options_fail(options,
                     "at %g rounds a second, a stall that short can't be seen; "
                     "raise --slower-than, or give -r %.0f",
                     *rate, ceil(needed));
    *rate = needed;
}

static void read_request(struct options *options, struct watch_request *request)
{
    struct watch_options *watch = &request->watch;
    for (int key; (key = options_next(options));) {
        request->has_rate |= key == 'r';
        if (key == OPTION_SLOWER_THAN)
            watch->slower_than_ns = option_time_ns(options, 0.001, 3600);
        else if (key == 'd')
            request->limits.duration_ns = option_time_ns(options, 0.001, 1e9);
        else if (key == 'o')
            watch->folder = options->value;
        else if (key == OPTION_PID_FILE)
            request->pid_file = options->value;
        else if (key == OPTION_MAX_DISK)
            watch->most_bytes = (uint64_t)(option_number(options, 0.01, 1e9) * BYTES_PER_MIB);
        else if (key == OPTION_MAX_SAVES)
            watch->most_a_minute = (unsigned)option_integer(options, 1, 100000);
        else if (key == OPTION_FORMAT)
            watch->format = (enum notice_format)option_choice(options);
        else
            target_read_option(&request->target, options);
    }
    for (int i = 0; i < options->operand_count; i++)
        target_read_pids(&request->target, options, options->operands[i]);
    if (!request->target.pids.count && !request->pid_file)
        options_fail(options, NO_PROCESS_MESSAGE);
    if (!watch->slower_than_ns)
        options_fail(options, "say how long a stall is, such as --slower-than 200ms");
    if (!watch->folder || !*watch->folder || strcmp(watch->folder, "-") == 0)
        options_fail(options, "name a folder to save the stalls in, with -o FOLDER");
    choose_rate(options, request);
}

static void append_count(struct buffer *text, uint64_t count, const char *what)
{
    if (count)
        buffer_printf(text, "; %s %s", grouped((int64_t)count).text, what);
}

static void say_totals(struct watch_totals totals, const struct record_counts *counts)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s stall%s in %s round%s", grouped((int64_t)totals.stalls).text,
                  plural(totals.stalls), grouped((int64_t)counts->rounds).text,
                  plural(counts->rounds));
    append_count(&text, totals.skipped, "skipped, past --max-saves");
    append_count(&text, totals.failed, "could not be written");
    append_count(&text, totals.deleted, "deleted, past --max-disk");
    if (counts->missed_rounds)
        buffer_printf(&text, "; %s more %s missed, as xhstack could not keep up",
                      grouped((int64_t)counts->missed_rounds).text,
                      counts->missed_rounds == 1 ? "round was" : "rounds were");
    cli_say("%s", buffer_c_string(&text));
    buffer_deinit(&text);
}

static int watch_with(const struct watch_request *request, struct recorder *recorder)
{
    const struct target *target = &request->target;
    struct loop loop;
    loop_init(&loop, recorder, request->limits);
    struct watch *watch;
    int status = cli_result(watch_start(&loop, &request->watch, &watch));
    if (status == EXIT_DONE) {
        loop_follow_restarts(&loop, target->pids.items, target->pids.count, request->pid_file,
                             &cli_warnings);
        loop_warm_up(&loop);
        cli_say("watching for stalls of %s or more, to save in %s",
                length_text(request->watch.slower_than_ns).text, request->watch.folder);
        loop_run(&loop);
        struct watch_totals totals = watch_finish(watch);
        const struct record_counts *counts = recorder_counts(recorder);
        say_totals(totals, counts);
        status = totals.failed || counts->unreadable_children ? EXIT_FAILED : EXIT_DONE;
    }
    loop_deinit(&loop);
    return status;
}

static int run_watch(int argc, char **argv)
{
    struct options options = {.command = &watch_command, .argc = argc, .argv = argv};
    struct watch_request request = {
        .limits.interrupted = cli_interrupted,
        .watch = {.most_bytes = (uint64_t)DEFAULT_DISK_MIB * BYTES_PER_MIB,
                  .most_a_minute = DEFAULT_SAVES_A_MINUTE,
                  .stream = stdout,
                  .warnings = &cli_warnings},
    };
    target_init(&request.target);
    request.target.record.only_stalls_matter = true;
    read_request(&options, &request);
    /* A line that nobody reads must not cost the next stall. */
    cli_survive_signal(SIGPIPE);
    cli_catch_interrupts();

    target_raise_file_limit();
    struct recorder *recorder = request.target.pids.count ? target_start_recorder(&request.target)
                                                          : target_new_recorder(&request.target);
    int status = EXIT_FAILED;
    if (recorder) {
        status = watch_with(&request, recorder);
        recorder_free(recorder);
    }
    target_deinit(&request.target);
    return status;
}

const struct command watch_command = {
    .name = "watch",
    .summary = "keep sampling, and save each stall or slow request",
    .usage = "(-p PID)... --slower-than TIME -o FOLDER [OPTIONS]",
    .description =
        "Samples without end, and keeps only the last seconds. When a thread stays in one\n"
        "piece of work for too long, or PHP in one request, it saves that stretch and a\n"
        "dump, and prints a line that says why. It follows workers and restarts.",
    .options =
        (const struct cli_option[]){
            PROCESS_OPTIONS,
            {OPTION_PID_FILE, "pid-file", "FILE", "watch whichever process this file names"},
            {OPTION_SLOWER_THAN, "slower-than", "TIME", "how long a stall is, such as 200ms or 2s"},
            {'o', "output", "FOLDER", "where to save the stalls"},
            {'d', "duration", "TIME", "end after this long"},
            {'r', "rate", "HZ", "rounds a second (99, or more for short stalls)"},
            {OPTION_MAX_DISK, "max-disk", "MIB", "past this size, delete the oldest stalls (100)"},
            {OPTION_MAX_SAVES, "max-saves", "N", "save at most this many stalls a minute (60)"},
            {OPTION_FORMAT, "format", "text|json", "how to print each stall's line"},
            INSPECT_OPTIONS,
            {0},
        },
    .examples = "xhstack watch -p 812 --slower-than 100ms -o stalls\n"
                "# The slow requests of a PHP-FPM pool, for one night:\n"
                "xhstack watch -p 790 --children --slower-than 2s -o slow -d 8h",
    .run = run_watch,
};
