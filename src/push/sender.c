#include "push/sender.h"

#include "base/clock.h"

#define LONGEST_WAIT_NS (300 * NS_PER_SECOND)
#define NAP_NS (200 * NS_PER_MS)

enum {
    MOST_TIMEOUTS = 3,
    /* A single failure may be the parcel's fault: XHGui answers 401 to a body too large for PHP,
     * and 500 to one too large for its database. Such a parcel mustn't block all the others for
     * ever. */
    MOST_DENIALS = 3,
    MOST_FAILURES = 50,
};

static bool is_cancelled(const struct sender *sender)
{
    return sender->cancellation->requested(sender->cancellation);
}

static struct error *await_turn(const struct sender *sender)
{
    for (int64_t wait; !is_cancelled(sender);) {
        wait = server_ready_ns(sender->server) - monotonic_ns();
        if (wait <= 0)
            return NULL;
        if (wait > LONGEST_WAIT_NS)
            return error_new("%s; it asks for a pause of %d minutes, so try again later",
                             server_trouble(sender->server), (int)(wait / NS_PER_SECOND + 59) / 60);
        struct timespec nap = timespec_of_ns(wait < NAP_NS ? wait : NAP_NS);
        nanosleep(&nap, NULL);
    }
    return error_new("interrupted");
}

static struct error *give_up_parcel(struct sender *sender, enum verdict verdict, unsigned tries)
{
    if (verdict == VERDICT_DENIED || verdict == VERDICT_FAILED)
        sender->gave_up =
            ++sender->failures >= (verdict == VERDICT_DENIED ? MOST_DENIALS : MOST_FAILURES);
    else
        sender->gave_up = verdict != VERDICT_REFUSED;
    server_reset_backoff(sender->server);
    const char *trouble = server_trouble(sender->server);
    return tries > 1 ? error_new("%s (tried %u times)", trouble, tries) : error_new("%s", trouble);
}

static struct error *deliver(struct sender *sender, const struct parcel *parcel)
{
    unsigned retries = sender->failures ? 0 : sender->retries, timeouts = 0;
    for (unsigned tries = 1;; tries++) {
        struct error *error = await_turn(sender);
        if (error) {
            sender->gave_up = true;
            return error;
        }
        enum verdict verdict = server_send(sender->server, parcel, sender->cancellation);
        if (verdict == VERDICT_ACCEPTED) {
            sender->failures = 0;
            return NULL;
        }
        timeouts += verdict == VERDICT_TIMED_OUT;
        if (verdict == VERDICT_REFUSED || verdict == VERDICT_DENIED || tries > retries ||
            timeouts == MOST_TIMEOUTS)
            return give_up_parcel(sender, verdict, tries);
    }
}

struct error *sender_deliver(struct sender *sender, const parcel_list *parcels)
{
    const char *name = server_name(sender->server);
    for (size_t i = 0; i < parcels->count; i++) {
        struct error *error = deliver(sender, &parcels->items[i]);
        if (error && i > 0)
            return error_context(error, "%s took only %zu of its %zu parts", name, i,
                                 parcels->count);
        if (error)
            return error_context(error, "cannot send to %s", name);
    }
    return NULL;
}
