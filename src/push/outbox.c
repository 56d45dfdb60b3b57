#include "push/outbox.h"

#include <pthread.h>
#include <signal.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/text.h"

/* A parcel is dropped after this long, as Pyroscope accepts nothing older. */
#define LONGEST_WAIT_NS (3600 * NS_PER_SECOND)
#define STILL_OPEN INT64_MAX

enum { MOST_STRIKES = 3 };

struct entry {
    STAILQ_ENTRY(entry) link;
    struct parcel parcel;
    int64_t added_ns;
    /* How often the server failed on it, although it had taken others since the try before. */
    unsigned strikes;
    uint64_t accepted_before; /* the outbox's `accepted` at that try */
};

struct outbox {
    struct server *server;
    struct warnings *warnings;
    size_t most_bytes;
    pthread_t sender;
    struct cancellation cancellation;
    _Atomic int64_t closes_ns;

    /* Used only by the sending thread. */
    enum verdict last_verdict;
    uint64_t accepted; /* parcels */
    bool flushing;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    STAILQ_HEAD(, entry) queue; /* in order of sending, without the one being sent */
    size_t bytes;               /* including the one being sent */
    struct outbox_counts counts;
};

static struct entry *take_oldest(struct outbox *outbox)
{
    struct entry *entry = STAILQ_FIRST(&outbox->queue);
    STAILQ_REMOVE_HEAD(&outbox->queue, link);
    return entry;
}

/* Returns how many samples it held. */
static uint64_t release(struct outbox *outbox, struct entry *entry)
{
    uint64_t samples = entry->parcel.samples;
    outbox->bytes -= entry->parcel.body.size;
    buffer_deinit(&entry->parcel.body);
    free(entry);
    return samples;
}

static void count_dropped(struct outbox *outbox, uint64_t samples, const char *reason)
{
    outbox->counts.dropped += samples;
    if (samples)
        warnings_add(outbox->warnings, "dropped %s sample%s (%s so far): %s",
                     grouped((int64_t)samples).text, plural(samples),
                     grouped((int64_t)outbox->counts.dropped).text, reason);
}

/* Warns when an outage starts, changes and ends, and not at every try. */
static void tell_of_change(struct outbox *outbox, enum verdict verdict)
{
    struct server *server = outbox->server;
    if (verdict == outbox->last_verdict || verdict == VERDICT_REFUSED ||
        monotonic_ns() >= outbox->closes_ns)
        return;
    outbox->last_verdict = verdict;
    if (verdict == VERDICT_ACCEPTED)
        warnings_add(outbox->warnings, "%s accepts profiles again", server_name(server));
    else
        warnings_add(outbox->warnings, "cannot send to %s: %s; profiles wait for another try",
                     server_name(server), server_trouble(server));
}

/* An error of the server's may be this parcel's fault, so the others go first. */
static void put_back_failed(struct outbox *outbox, struct entry *entry)
{
    entry->strikes += entry->accepted_before != outbox->accepted;
    entry->accepted_before = outbox->accepted;
    if (entry->strikes == MOST_STRIKES)
        count_dropped(outbox, release(outbox, entry),
                      "the server keeps failing on their profile, though it takes others");
    else
        STAILQ_INSERT_TAIL(&outbox->queue, entry, link);
}

static void send_oldest(struct outbox *outbox)
{
    struct entry *entry = take_oldest(outbox);
    pthread_mutex_unlock(&outbox->mutex);
    enum verdict verdict = server_send(outbox->server, &entry->parcel, &outbox->cancellation);
    tell_of_change(outbox, verdict);
    pthread_mutex_lock(&outbox->mutex);

    outbox->accepted += verdict == VERDICT_ACCEPTED;
    if (verdict == VERDICT_ACCEPTED)
        outbox->counts.delivered += release(outbox, entry);
    else if (verdict == VERDICT_REFUSED)
        count_dropped(outbox, release(outbox, entry), server_trouble(outbox->server));
    else if (monotonic_ns() - entry->added_ns > LONGEST_WAIT_NS)
        count_dropped(outbox, release(outbox, entry), "the server didn't take them in an hour");
    else if (verdict == VERDICT_FAILED)
        put_back_failed(outbox, entry);
    else
        STAILQ_INSERT_HEAD(&outbox->queue, entry, link);
}

/* Returns false when there will be nothing more to send. */
static bool await_turn(struct outbox *outbox)
{
    for (;;) {
        bool closing = outbox->closes_ns != STILL_OPEN, empty = STAILQ_EMPTY(&outbox->queue);
        if (closing && !outbox->flushing)
            server_reset_backoff(outbox->server);
        outbox->flushing = closing;
        int64_t now = monotonic_ns(), ready = server_ready_ns(outbox->server);
        if (closing && (empty || now >= outbox->closes_ns || ready >= outbox->closes_ns))
            return false;
        if (!empty && now >= ready)
            return true;
        struct timespec until = timespec_of_ns(ready);
        if (empty)
            pthread_cond_wait(&outbox->changed, &outbox->mutex);
        else
            pthread_cond_clockwait(&outbox->changed, &outbox->mutex, CLOCK_MONOTONIC, &until);
    }
}

static void *run_sender(void *context)
{
    struct outbox *outbox = context;
    pthread_mutex_lock(&outbox->mutex);
    while (await_turn(outbox))
        send_oldest(outbox);
    pthread_mutex_unlock(&outbox->mutex);
    return NULL;
}

static bool is_closed(struct cancellation *cancellation)
{
    return monotonic_ns() >= container_of(cancellation, struct outbox, cancellation)->closes_ns;
}

/* Signals must go to the sampling thread, so that they cut its sleep short. */
static int start_sender(struct outbox *outbox)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&outbox->sender, NULL, run_sender, outbox);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

struct error *outbox_open(struct server *server, size_t most_bytes, struct warnings *warnings,
                          struct outbox **result)
{
    struct outbox *outbox = xmalloc(sizeof *outbox);
    *outbox = (struct outbox){
        .server = server,
        .warnings = warnings,
        .most_bytes = most_bytes,
        .cancellation = {is_closed},
        .closes_ns = STILL_OPEN,
        .last_verdict = VERDICT_ACCEPTED,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .queue = STAILQ_HEAD_INITIALIZER(outbox->queue),
    };
    int code = start_sender(outbox);
    if (code) {
        free(outbox);
        return error_errno(code, "cannot start a thread to send from");
    }
    *result = outbox;
    return NULL;
}

/* Old parcels are dropped before the new one is added, so the newest is always tried, even if it
 * alone is larger than the queue's limit. */
void outbox_add(struct outbox *outbox, parcel_list *parcels)
{
    uint64_t dropped = 0;
    pthread_mutex_lock(&outbox->mutex);
    vector_each (parcel, parcels) {
        outbox->bytes += parcel->body.size;
        while (outbox->bytes > outbox->most_bytes && !STAILQ_EMPTY(&outbox->queue))
            dropped += release(outbox, take_oldest(outbox));
        struct entry *entry = xmalloc(sizeof *entry);
        *entry = (struct entry){.parcel = *parcel, .added_ns = monotonic_ns()};
        STAILQ_INSERT_TAIL(&outbox->queue, entry, link);
    }
    count_dropped(outbox, dropped, "the queue is full (see --queue-size)");
    pthread_cond_signal(&outbox->changed);
    pthread_mutex_unlock(&outbox->mutex);
    vector_deinit(parcels);
}

struct outbox_counts outbox_counts(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->mutex);
    struct outbox_counts counts = outbox->counts;
    pthread_mutex_unlock(&outbox->mutex);
    return counts;
}

struct outbox_counts outbox_close(struct outbox *outbox, int64_t grace_ns)
{
    pthread_mutex_lock(&outbox->mutex);
    outbox->closes_ns = monotonic_ns() + grace_ns;
    pthread_cond_signal(&outbox->changed);
    pthread_mutex_unlock(&outbox->mutex);
    pthread_join(outbox->sender, NULL);

    uint64_t dropped = 0;
    while (!STAILQ_EMPTY(&outbox->queue))
        dropped += release(outbox, take_oldest(outbox));
    count_dropped(outbox, dropped, "the server hadn't taken them when the recording ended");
    struct outbox_counts counts = outbox->counts;
    free(outbox);
    return counts;
}
