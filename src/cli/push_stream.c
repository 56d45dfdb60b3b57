#include "cli/push_stream.h"

#include "base/clock.h"
#include "base/text.h"
#include "push/outbox.h"
#include "record/reattach.h"

#define DEFAULT_INTERVAL_NS (5 * NS_PER_SECOND)
#define RESTART_CHECK_NS (250 * NS_PER_MS)
#define STATUS_EVERY_NS (3600 * NS_PER_SECOND)
#define FLUSH_NS (3 * NS_PER_SECOND)

enum { BYTES_PER_MIB = 1 << 20, DEFAULT_QUEUE_MIB = 32 };

void push_stream_init(struct push_stream *stream)
{
    *stream = (struct push_stream){.interval_ns = DEFAULT_INTERVAL_NS,
                                   .queue_bytes = DEFAULT_QUEUE_MIB * BYTES_PER_MIB};
    push_options_init(&stream->push);
}

void push_stream_deinit(struct push_stream *stream)
{
    server_close(stream->server);
    push_options_deinit(&stream->push);
}

bool push_stream_read_option(struct push_stream *stream, const struct options *options)
{
    int key = options->current->key;
    if (key < OPTION_PYROSCOPE || key > OPTION_PID_FILE)
        return false;
    if (!stream->first_option)
        stream->first_option = options->current->name;
    if (key == OPTION_SEND_EVERY)
        stream->interval_ns = (int64_t)(option_number(options, 0.05, 1800) * NS_PER_SECOND);
    else if (key == OPTION_QUEUE_SIZE)
        stream->queue_bytes = (size_t)(option_number(options, 0, 65536) * BYTES_PER_MIB);
    else if (key == OPTION_PID_FILE)
        stream->pid_file = options->value;
    else
        push_options_read(&stream->push, options);
    return true;
}

bool push_stream_wanted(const struct push_stream *stream, const struct options *options)
{
    if (stream->push.server.protocol)
        push_options_check(&stream->push, options);
    else if (stream->first_option)
        options_fail(options, "--%s goes with --pyroscope URL", stream->first_option);
    return stream->push.server.protocol;
}

struct error *push_stream_open(struct push_stream *stream)
{
    return server_open(&stream->push.server, &stream->server);
}

struct session {
    const struct push_stream *stream;
    struct stream_limits limits;
    struct recorder *recorder;
    followed_list targets;

    struct outbox *outbox;

    struct record_counts totals; /* of the profiles taken from the recorder */
    uint64_t unpacked;           /* samples that never got to the outbox */
};

static void check_targets(struct session *session)
{
    vector_each (target, &session->targets) {
        pid_t before = target->pid;
        enum life_event event = followed_check(&session->targets, target);
        if (event == LIFE_ENDED)
            cli_say("process %d has ended; waiting for it to start again", before);
        if (event == LIFE_BEGAN &&
            cli_result(recorder_add_process(session->recorder, target->pid)) == EXIT_DONE)
            cli_say("now sampling process %d", target->pid);
    }
}

static void follow_targets(struct session *session, const struct target *target)
{
    const char *pid_file = session->stream->pid_file;
    vector_each (pid, &target->pids)
        follow_process(&session->targets, *pid);
    if (!pid_file)
        return;
    follow_pid_file(&session->targets, pid_file);
    check_targets(session);
    if (!vector_last(&session->targets)->pid)
        cli_say("%s names no running process yet; waiting for one", pid_file);
}

static void send_profile(struct session *session)
{
    struct profile profile;
    struct record_counts counts = *recorder_counts(session->recorder);
    recorder_take(session->recorder, &profile);
    session->totals.rounds += counts.rounds;
    session->totals.missed_rounds += counts.missed_rounds;
    session->totals.stacks += counts.stacks;
    session->totals.cut_stacks += counts.cut_stacks + counts.php_failures;
    session->totals.lost_samples += counts.lost_samples;
    session->totals.unreadable_children += counts.unreadable_children;

    parcel_list parcels = {0};
    struct error *error =
        pyroscope_protocol.pack(&profile, &session->stream->push.packing, &parcels);
    if (error) {
        session->unpacked += counts.stacks;
        cli_result(
            error_context(error, "dropped %s samples", grouped((int64_t)counts.stacks).text));
        parcel_list_deinit(&parcels);
    }
    outbox_add(session->outbox, &parcels);
    profile_deinit(&profile);
}

static void say_totals(const struct session *session, struct outbox_counts sent)
{
    const struct record_counts *totals = &session->totals;
    cli_say("%s sample%s: %s delivered, %s dropped; %s round%s, %s missed; %s cut stack%s",
            grouped((int64_t)totals->stacks).text, plural(totals->stacks),
            grouped((int64_t)sent.delivered).text,
            grouped((int64_t)(sent.dropped + session->unpacked)).text,
            grouped((int64_t)totals->rounds).text, plural(totals->rounds),
            grouped((int64_t)totals->missed_rounds).text, grouped((int64_t)totals->cut_stacks).text,
            plural(totals->cut_stacks));
    if (totals->lost_samples)
        cli_say("perf events lost %s more", grouped((int64_t)totals->lost_samples).text);
}

/* Whether the time has come; if so, sets the next one. */
static bool is_due(int64_t *due_ns, int64_t every_ns)
{
    int64_t now = monotonic_ns();
    if (now < *due_ns)
        return false;
    *due_ns = *due_ns + every_ns > now ? *due_ns + every_ns : now + every_ns;
    return true;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void step_or_wait(struct recorder *recorder, int64_t deadline_ns)
{
    if (recorder_process_count(recorder)) {
        recorder_step(recorder, deadline_ns);
        return;
    }
    struct timespec deadline = timespec_of_ns(deadline_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    recorder_resume(recorder);
}

static bool is_over(const struct session *session, int64_t end_ns)
{
    uint64_t rounds = session->totals.rounds + recorder_counts(session->recorder)->rounds;
    return cli_interrupted() || monotonic_ns() >= end_ns ||
           (session->limits.rounds && rounds >= session->limits.rounds) ||
           (!session->targets.count && !recorder_process_count(session->recorder));
}

static void record(struct session *session)
{
    int64_t now = monotonic_ns(), interval_ns = session->stream->interval_ns;
    int64_t end_ns = session->limits.duration_ns ? now + session->limits.duration_ns : INT64_MAX;
    int64_t send_ns = now + interval_ns, check_ns = now, status_ns = now + STATUS_EVERY_NS;
    while (!is_over(session, end_ns)) {
        if (is_due(&check_ns, RESTART_CHECK_NS))
            check_targets(session);
        if (is_due(&send_ns, interval_ns))
            send_profile(session);
        if (is_due(&status_ns, STATUS_EVERY_NS))
            say_totals(session, outbox_counts(session->outbox));
        step_or_wait(session->recorder, earlier(end_ns, earlier(send_ns, check_ns)));
    }
    send_profile(session);
}

int push_stream_run(const struct push_stream *stream, const struct target *target,
                    struct recorder *recorder, struct stream_limits limits)
{
    struct session session = {.stream = stream, .limits = limits, .recorder = recorder};
    struct error *error =
        outbox_open(stream->server, stream->queue_bytes, &cli_warnings, &session.outbox);
    if (error)
        return cli_result(error);
    follow_targets(&session, target);
    cli_say("sending to %s every %g s", server_name(stream->server),
            (double)stream->interval_ns / NS_PER_SECOND);
    record(&session);
    followed_list_deinit(&session.targets);

    struct outbox_counts sent = outbox_close(session.outbox, FLUSH_NS);
    say_totals(&session, sent);
    bool whole = !sent.dropped && !session.unpacked && !session.totals.unreadable_children;
    return whole ? EXIT_DONE : EXIT_FAILED;
}
