#include "top/top.h"

#include "base/clock.h"
#include "formats/format.h"
#include "top/snapshot.h"

#define KEY_POLL_NS (40 * NS_PER_MS)
/* The first figures are shown this soon, however long the interval is. */
#define FIRST_UPDATE_NS (250 * NS_PER_MS)
#define TARGET_ENDED "the target has ended"

struct top {
    const struct top_options *options;
    struct loop loop;
    struct top_snapshot snapshot;
    struct error *error; /* what stopped the loop */

    /* For tables. */
    const struct view *view;
    bool has_printed;

    /* For the screen. */
    struct top_screen *screen;
    bool figures_are_final; /* they were taken after the target ended */
};

/* On failure, keeps the error and stops the loop. */
static bool take_snapshot(struct top *top, bool dump_threads)
{
    top->error = top_snapshot_take(&top->snapshot, top->loop.recorder, dump_threads);
    if (top->error)
        top->loop.stopped = true;
    return !top->error;
}

static void discard_samples(struct top *top)
{
    struct profile discarded;
    loop_take(&top->loop, &discarded);
    profile_deinit(&discarded);
}

static struct error *finish(struct top *top)
{
    top_snapshot_deinit(&top->snapshot);
    loop_deinit(&top->loop);
    return top->error;
}

static void print_table(void *context)
{
    struct top *top = context;
    FILE *stream = top->view->stream;
    if (top->has_printed && recorder_counts(top->loop.recorder)->rounds == 0)
        return;
    if (!take_snapshot(top, true))
        return;
    if (top->has_printed)
        fputc('\n', stream);
    top->has_printed = true;
    top_print(&top->snapshot.data, top->view);
    fflush(stream);
    top->loop.stopped = ferror(stream) != 0;
    discard_samples(top);
    recorder_resume(top->loop.recorder);
}

struct error *top_run_tables(struct recorder *recorder, const struct top_options *options,
                             const struct view *view)
{
    struct top top = {.options = options, .view = view};
    loop_init(&top.loop, recorder, options->limits);
    loop_add_task(&top.loop, (struct loop_task){.run = print_table,
                                                .context = &top,
                                                .delay_ns = options->interval_ns,
                                                .interval_ns = options->interval_ns});
    loop_run(&top.loop);
    if (!top.loop.stopped)
        print_table(&top);
    if (!top.error && !loop_has_target(&top.loop))
        warnings_add(options->warnings, TARGET_ENDED);
    return finish(&top);
}

static void save(struct top *top)
{
    const char *path = top_screen_save_path(top->screen);
    const struct profile *profile = &top->snapshot.profile;
    struct write_options options = {.title = profile_fact(profile, STR("program")),
                                    .warnings = top->options->warnings};
    const struct format *format;
    struct error *error = format_for_output(path, NULL, &format);
    if (!error)
        error = format_write_file(format, profile, &options, path);
    if (error)
        top_screen_say(top->screen, str_of(error->message));
    else
        warnings_add(top->options->warnings, "saved %s", path);
    error_free(error);
}

static void draw(struct top *top)
{
    struct str status = top->loop.paused ? STR("paused") : STR("");
    top_screen_draw(top->screen, &top->snapshot.data,
                    loop_has_target(&top->loop) ? status : STR(TARGET_ENDED));
}

/* Takes new figures and draws them. That time counts as a pause, and not as missed rounds. */
static void update(struct top *top)
{
    if (take_snapshot(top, !top->loop.paused && loop_has_target(&top->loop)))
        draw(top);
    top->figures_are_final = !loop_has_target(&top->loop);
    recorder_resume(top->loop.recorder);
}

static void update_while_sampling(void *context)
{
    struct top *top = context;
    if (!top->loop.paused && !top->figures_are_final)
        update(top);
}

static void handle_request(struct top *top, enum top_request request)
{
    if (request == TOP_PAUSE)
        top->loop.paused = !top->loop.paused;
    else if (request == TOP_RESET)
        discard_samples(top);
    else if (request == TOP_QUIT)
        top->loop.stopped = true;
    if (request != TOP_REDRAW && request != TOP_QUIT)
        update(top);
    if (top->error)
        return;
    if (request == TOP_SAVE)
        save(top);
    draw(top);
}

/* Reacts to what shouldn't wait for the next update: the target's end, and keys. */
static void handle_events(void *context)
{
    struct top *top = context;
    if (!loop_has_target(&top->loop))
        update_while_sampling(top);
    for (enum top_request request; !top->error && (request = top_screen_poll(top->screen));)
        handle_request(top, request);
}

struct error *top_run_screen(struct recorder *recorder, const struct top_options *options,
                             struct top_screen *screen)
{
    struct top top = {.options = options, .screen = screen};
    loop_init(&top.loop, recorder, options->limits);
    top.loop.outlives_target = true;
    update(&top);

    int64_t interval_ns = options->interval_ns;
    int64_t delay_ns = interval_ns < FIRST_UPDATE_NS ? interval_ns : FIRST_UPDATE_NS;
    loop_add_task(&top.loop, (struct loop_task){.run = update_while_sampling,
                                                .context = &top,
                                                .delay_ns = delay_ns,
                                                .interval_ns = interval_ns});
    loop_add_task(&top.loop, (struct loop_task){.run = handle_events,
                                                .context = &top,
                                                .delay_ns = KEY_POLL_NS,
                                                .interval_ns = KEY_POLL_NS});
    loop_run(&top.loop);
    return finish(&top);
}
