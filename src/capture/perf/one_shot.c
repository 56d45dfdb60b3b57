#include "capture/perf/one_shot.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

/* The shortest that the kernel allows. */
#define PERIOD_NS (10 * NS_PER_US)
/* Ticks that are dropped, as an ordinary user's are in the kernel, still cost the thread time. */
#define USER_ONLY_PERIOD_NS (40 * NS_PER_US)
/* A thread on another CPU is sampled sooner than we could sleep and wake. */
#define SPIN_NS (300 * NS_PER_US)
#define POLL_GAP_NS (200 * NS_PER_US)

enum {
    RING_SIZE = 64 << 10, /* for one sample */
    /* An event dies without notice if another thread takes over the id by calling exec. */
    MOST_MISSES = 16,
};

void one_shots_deinit(struct one_shots *shots)
{
    for (size_t i = 0; i < MOST_ONE_SHOTS; i++)
        perf_event_close(&shots->shots[i].event);
    copier_deinit(&shots->copier);
}

/* The thread's own, or else the one that was used longest ago. */
static struct one_shot *find_slot(struct one_shots *shots, const struct capture *capture)
{
    struct one_shot *oldest = shots->shots;
    for (struct one_shot *shot = shots->shots; shot < shots->shots + MOST_ONE_SHOTS; shot++) {
        if (shot->event.control && shot->serial == capture->history->serial)
            return shot;
        if (shot->last_use < oldest->last_use)
            oldest = shot;
    }
    return oldest;
}

static bool belongs_to(const struct one_shot *shot, const struct capture *capture)
{
    return shot->event.control && shot->serial == capture->history->serial;
}

bool one_shots_has(struct one_shots *shots, const struct capture *capture)
{
    return belongs_to(find_slot(shots, capture), capture);
}

static int open_event(struct one_shots *shots, const struct capture *capture, struct one_shot *shot)
{
    struct perf_request request = {
        .tid = capture->probe->tid,
        .period_ns = shots->user_only ? USER_ONLY_PERIOD_NS : PERIOD_NS,
        .ring_size = RING_SIZE,
        .disabled = true,
        .omits_stack = shot->has_copier,
        .kernel_frames = capture->wants_kernel_frames,
        .frame_chain = capture->plan->follows_frame_pointer,
    };
    int code = perf_event_open(&request, &shot->event);
    if (!code && !shot->event.sees_kernel && !shots->user_only) {
        shots->user_only = true;
        perf_event_close(&shot->event);
        return open_event(shots, capture, shot);
    }
    if (!code && shot->has_copier &&
        ioctl(shot->event.fd, PERF_EVENT_IOC_SET_BPF, shots->copier.program.fd) != 0) {
        code = errno;
        perf_event_close(&shot->event);
    }
    return code;
}

/* NULL if there can be none. */
static struct one_shot *event_for(struct one_shots *shots, const struct capture *capture)
{
    bool needs_copier = capture->companion || !stack_plan_is_default(capture->plan);
    shots->failure = shots->forbidden ? shots->failure : 0;
    if (shots->forbidden || (needs_copier && !copier_load(&shots->copier)))
        return NULL;
    struct one_shot *shot = find_slot(shots, capture);
    if (!belongs_to(shot, capture) || shot->has_copier != needs_copier ||
        shot->misses >= MOST_MISSES) {
        perf_event_close(&shot->event);
        *shot = (struct one_shot){.serial = capture->history->serial, .has_copier = needs_copier};
        shots->failure = open_event(shots, capture, shot);
        if (shots->failure == ENOMEM || shots->failure == EMFILE) {
            for (size_t i = 0; i < MOST_ONE_SHOTS; i++)
                perf_event_close(&shots->shots[i].event);
            shots->failure = open_event(shots, capture, shot);
        }
        /* One thread may be refused for its own sake, as after a change of user. */
        shots->forbidden = shots->failure && perf_error_is_lasting(shots->failure) && !shots->uses;
        if (shots->failure)
            return NULL;
    }
    shot->last_use = ++shots->uses;
    return shot;
}

/* Returns whether the thread was on a CPU. The kernel counts the samples that it has been asked
 * for, so one that it still owes must not be asked for again. */
static bool arm(struct one_shot *shot)
{
    uint32_t arrivals = perf_event_arrivals(&shot->event);
    ioctl(shot->event.fd, shot->owes_a_sample ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_REFRESH,
          !shot->owes_a_sample);
    shot->owes_a_sample = true;
    return perf_event_arrivals(&shot->event) != arrivals;
}

static bool has_sample(struct one_shot *shot)
{
    struct perf_record record;
    while (perf_event_peek(&shot->event, &record)) {
        if (record.kind == PERF_SAMPLE)
            return true;
        perf_event_advance(&shot->event);
    }
    return false;
}

/* How long the thread has run with the event enabled, ever. */
static int64_t counted_ns(const struct one_shot *shot)
{
    int64_t count = 0;
    return read(shot->event.fd, &count, sizeof count) == sizeof count ? count : 0;
}

static enum capture_result await_sample(struct one_shot *shot, struct probe *probe,
                                        struct one_shot_patience patience)
{
    int64_t counted_before_ns = shot->event.sees_kernel ? 0 : counted_ns(shot);
    int64_t spin_ns = arm(shot) ? SPIN_NS : 0, start_ns = monotonic_ns();
    while (!has_sample(shot)) {
        int64_t waited_ns = monotonic_ns() - start_ns;
        struct blocked_call call;
        if (!patience.through_naps && waited_ns > 2 * PERIOD_NS &&
            probe_call(probe, &call) != THREAD_RUNNING)
            return CAPTURE_BLOCKED;
        if (waited_ns < spin_ns)
            continue;
        if (!shot->event.sees_kernel &&
            counted_ns(shot) - counted_before_ns > patience.for_user_code_ns)
            return CAPTURE_IN_KERNEL;
        if (waited_ns >= patience.for_cpu_ns)
            return CAPTURE_OFF_CPU;
        struct timespec gap = timespec_of_ns(POLL_GAP_NS);
        struct pollfd event = {.fd = shot->event.fd, .events = POLLIN};
        if (ppoll(&event, 1, &gap, NULL) > 0 && !(event.revents & POLLIN) && !has_sample(shot)) {
            shot->misses = MOST_MISSES; /* the event has died with its thread */
            return CAPTURE_BLOCKED;
        }
    }
    return CAPTURED;
}

static enum capture_result take_sample(struct one_shots *shots, struct one_shot *shot,
                                       struct capture *capture)
{
    if (!perf_event_read_sample(&shot->event, capture->snapshot) || !capture->snapshot->call.pc)
        return CAPTURE_NO_USER_STACK;
    if (shot->has_copier)
        copier_finish(&shots->copier, capture);
    capture->has_all_registers = capture->was_running = true;
    capture->is_settled = false;
    return CAPTURED;
}

enum capture_result one_shot_capture(struct one_shots *shots, struct capture *capture,
                                     struct one_shot_patience patience)
{
    struct one_shot *shot = event_for(shots, capture);
    if (!shot)
        return shots->failure == ESRCH ? CAPTURE_BLOCKED : CAPTURE_UNAVAILABLE;
    if (shot->has_copier)
        copier_request(&shots->copier, capture);

    enum capture_result result = await_sample(shot, capture->probe, patience);
    if (result != CAPTURED)
        ioctl(shot->event.fd, PERF_EVENT_IOC_DISABLE, 0);
    if (!has_sample(shot)) {
        shot->misses += result == CAPTURE_OFF_CPU;
        return result;
    }

    result = take_sample(shots, shot, capture);
    perf_event_advance(&shot->event);
    shot->owes_a_sample = false;
    shot->misses = 0;
    return result;
}

void one_shots_prepare(struct one_shots *shots)
{
    struct perf_request request = {.tid = gettid(), .period_ns = PERIOD_NS, .disabled = true};
    if (perf_event_open(&request, &shots->shots[0].event) != 0)
        return;
    shots->shots[0].serial = UINT64_MAX;
    shots->user_only = !shots->shots[0].event.sees_kernel;
    copier_load(&shots->copier);
}
