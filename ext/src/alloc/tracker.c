#include "alloc/tracker.h"

#include "base/random.h"

#include <zend_exceptions.h>

/* The second stage's strata start narrow, which suits a short request, and widen as samples add up,
 * which keeps a long job fast. */
enum {
    DRAW_WIDTH = 1 << 10,
    FIRST_WIDTH = 2 << 10,
    LAST_WIDTH = 64 << 10,
    SAMPLES_PER_WIDTH = 1024,
    SITE_BITS = 12,
};

/* exit() frees the variables of every function that is running, and shutdown starts by freeing the
 * objects in global variables. Both come before any of an extension's hooks. */
static bool program_has_ended(void)
{
    return (EG(flags) & EG_FLAGS_IN_SHUTDOWN) ||
           (EG(exception) && zend_is_unwind_exit(EG(exception)));
}

void tracker_start(struct tracker *tracker, struct profile *profile)
{
    *tracker = (struct tracker){
        .by_site = pecalloc(1 << SITE_BITS, sizeof *tracker->by_site, true),
        .random = random_bits(),
        .width = FIRST_WIDTH,
        .profile = profile,
        .reader = {.functions = &profile->functions, .is_detailed = true},
        .start_ns = clock_ns(CLOCK_MONOTONIC),
        .began_late = program_has_ended(),
    };
    strata_init(&tracker->strata, DRAW_WIDTH, &tracker->random);
    live_blocks_init(&tracker->live);
    profile->has_allocations = true;
    profile->functions.keep_definitions = profile->functions.skip_builtins = true;
    profile->functions.skip_includes = false;
    profile->functions.details = &tracker->no_details;
    /* PHP also allocates in frames that have no run-time cache. */
    profile->functions.slots.index = NO_SLOTS;
}

void tracker_tally(struct tracker *tracker)
{
    const struct edge_table *paths = &tracker->profile->paths;
    for (size_t i = 0; i < paths->ranked; i++)
        paths->by_rank[i]->bytes.live = 0;
    live_blocks_tally(&tracker->live);
    tracker->is_tallied = true;
}

void tracker_stop(struct tracker *tracker)
{
    if (!tracker->is_tallied)
        tracker_tally(tracker);
    tracker->profile->duration_ns = clock_ns(CLOCK_MONOTONIC) - tracker->start_ns;
    pefree(tracker->by_site, true);
    live_blocks_deinit(&tracker->live);
    stack_reader_deinit(&tracker->reader);
}

/* Call before the live blocks change. */
static void notice_the_end(struct tracker *tracker)
{
    if (!tracker->is_tallied && !tracker->began_late && program_has_ended())
        tracker_tally(tracker);
}

int64_t tracker_weigh(struct tracker *tracker)
{
    return strata_weigh(&tracker->strata, DRAW_WIDTH, &tracker->random);
}

/* The second stage. Returns the bytes that the allocation stands for after it, or 0. */
static int64_t thin_out(struct tracker *tracker, const struct allocation *allocation)
{
    if (allocation->weight >= tracker->width)
        return allocation->weight;
    struct strata *strata =
        &tracker->by_site[site_hash(allocation->in_register) >> (64 - SITE_BITS)];
    if (!strata->width)
        strata_init(strata, tracker->width, &tracker->random);
    if (!strata_is_drawn(strata, (size_t)allocation->weight))
        return 0;
    return strata_weigh(strata, tracker->width, &tracker->random);
}

static void count_sample(struct tracker *tracker, size_t size)
{
    /* Wider strata would not spare the samples of large blocks, so those don't count. */
    if (size < LAST_WIDTH && tracker->width < LAST_WIDTH &&
        ++tracker->samples == SAMPLES_PER_WIDTH) {
        tracker->width *= 2;
        tracker->samples = 0;
    }
}

void tracker_sample(struct tracker *tracker, const struct allocation *allocation)
{
    int64_t weight = thin_out(tracker, allocation);
    if (!weight)
        return;
    count_sample(tracker, allocation->size);
    notice_the_end(tracker);
    double blocks = (double)weight / (double)allocation->drawn_size;
    struct edge *path = site_path(&tracker->reader, tracker->profile, allocation->in_register);
    path->bytes.allocated += (int64_t)(blocks * (double)allocation->new_size);
    live_blocks_add(&tracker->live, allocation->block, path,
                    (int64_t)(blocks * (double)allocation->size));
}

void tracker_forget(struct tracker *tracker, const void *block)
{
    notice_the_end(tracker);
    live_blocks_remove(&tracker->live, block);
}
