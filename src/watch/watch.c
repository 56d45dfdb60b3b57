/* The ring is the recorder's own profile, whose oldest part is cut off now and then. All times
 * here are those of its time log. */
#include "watch/watch.h"

#include "base/clock.h"
#include "process/task.h"
#include "profile/stretch.h"
#include "watch/anchor.h"
#include "watch/cause.h"
#include "watch/onset.h"
#include "watch/quota.h"
#include "watch/saver.h"
#include "watch/snapshots.h"

/* What is saved before and after a stall. */
#define MARGIN_NS (500 * NS_PER_MS)
/* What the ring keeps before a stall, for the stall finder to see what is usual. */
#define CONTEXT_NS (5 * NS_PER_SECOND)
/* Past the limit by this much, a stall is reported though it lasts; and is no longer recorded. */
#define LASTING_NS (2 * NS_PER_SECOND)
#define LONGEST_SAVED_NS (60 * NS_PER_SECOND)
/* After this, a stall is saved without the lines that are still being looked up. */
#define PATIENCE_NS (2 * NS_PER_SECOND)
#define TICK_NS NS_PER_MS
#define REVIEW_EVERY_NS (200 * NS_PER_MS)
/* For young stalls, even if none seems to have begun. */
#define SEARCH_EVERY_NS (500 * NS_PER_MS)

/* After a job, this many times its CPU time passes before it is done again. Time that it spent
 * waiting for a CPU doesn't count, or a busy machine would put the next one off for minutes. */
enum { REST_FACTOR = 25 };

enum stage {
    STAGE_FOUND,
    STAGE_LASTING,  /* it has been saved once, and the ring still holds its beginning */
    STAGE_OVERLONG, /* it goes on, but its file is final */
    STAGE_DONE,     /* it is remembered, so as not to be found again */
};

/* A stall that is being reported, or has been. */
struct incident {
    enum stage stage;
    bool is_skipped;
    int64_t start_ns, end_ns;
    char *name;
    struct notice notice;
    struct anchor anchor;
};

struct watch {
    struct watch_options options;
    struct recorder *recorder;
    struct saver *saver;
    struct quota quota;
    uint64_t stall_count;

    stall_list stalls; /* scratch */
    VECTOR(struct incident) incidents;
    snapshot_list snapshots;

    int64_t ring_start_ns;
    int64_t settled_ns; /* stalls that ended before this have been dealt with */
    int64_t next_look_ns, next_search_ns, next_dump_ns, next_review_ns;
    int64_t job_cpu_ns;      /* our CPU time as the last job began */
    int64_t lines_wanted_ns; /* since when a saving has waited for lines; 0 if none does */
    bool may_trim, is_ending;
};

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t now(const struct watch *watch)
{
    return recorder_log_time(watch->recorder);
}

/* By today's clock, which may have been set since the watch began. */
static int64_t epoch_time(const struct watch *watch, int64_t time_ns)
{
    return clock_ns(CLOCK_REALTIME) - (now(watch) - time_ns);
}

static int64_t begin_job(struct watch *watch)
{
    watch->job_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return now(watch);
}

/* When to repeat the last job, which began at `start_ns`. */
static int64_t next_time(const struct watch *watch, int64_t start_ns, int64_t interval_ns)
{
    int64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - watch->job_cpu_ns;
    return start_ns + later(interval_ns, now(watch) - start_ns + used_ns * REST_FACTOR);
}

static int64_t stall_end(const struct stall *stall)
{
    return stall->start_ns + stall->length_ns;
}

static bool is_alive(pid_t pid, pid_t tid)
{
    struct task_stat stat;
    return task_read_stat(pid, tid, &stat) && !stat.exiting;
}

/* What became of a stall that was going on at the thread's last sample. */
static enum outcome outcome_of_unfinished(pid_t pid, pid_t tid)
{
    return is_alive(pid, tid)   ? OUTCOME_LASTING
           : is_alive(pid, pid) ? OUTCOME_ENDED
                                : OUTCOME_EXITED;
}

static struct incident *find_incident(const struct watch *watch, const struct profile *ring,
                                      const struct stall *stall)
{
    pid_t tid = ring->log.threads.items[stall->thread].tid;
    vector_each (incident, &watch->incidents)
        if (incident->notice.tid == tid && incident->start_ns < stall_end(stall) &&
            (stall->start_ns < incident->end_ns || incident->stage == STAGE_OVERLONG))
            return incident;
    return NULL;
}

/* Dumps. */

/* A stall gets a dump at half of the limit, so as to have one even if it ends at the limit; and
 * another each time that its age doubles, as it may move on to wait for something else. */
static bool needs_dump(const struct watch *watch, const struct profile *ring,
                       const struct stall *stall, int64_t now_ns)
{
    if (!stall->is_unfinished || stall_end(stall) < now_ns - ring->period_ns)
        return false;
    const struct incident *incident = find_incident(watch, ring, stall);
    if (incident && (incident->is_skipped || incident->stage >= STAGE_OVERLONG))
        return false;
    return watch->snapshots.count == 0 ||
           vector_last(&watch->snapshots)->time_ns < stall->start_ns + stall->length_ns / 2;
}

static void look_for_young_stalls(struct watch *watch)
{
    int64_t start_ns = begin_job(watch), limit_ns = watch->options.slower_than_ns;
    const struct profile *ring = recorder_profile_by_symbol(watch->recorder);
    int64_t young_ns = start_ns - limit_ns / 2 + ring->period_ns;
    bool wanted = false;
    if (start_ns >= watch->next_search_ns ||
        onset_is_possible(ring, young_ns - SEARCH_EVERY_NS, young_ns, start_ns)) {
        watch->next_search_ns = start_ns + SEARCH_EVERY_NS;
        profile_find_stalls(ring, limit_ns / 2, &watch->stalls);
        vector_each (stall, &watch->stalls)
            wanted |= needs_dump(watch, ring, stall, start_ns);
    }
    watch->next_look_ns = next_time(watch, start_ns, earlier(limit_ns / 4, REVIEW_EVERY_NS));
    if (!wanted || start_ns < watch->next_dump_ns)
        return;
    start_ns = begin_job(watch);
    snapshots_take(&watch->snapshots, watch->recorder);
    watch->next_dump_ns = next_time(watch, start_ns, 0);
}

/* Saving. */

static struct incident *open_incident(struct watch *watch, const struct profile *ring,
                                      const struct stall *stall)
{
    const struct time_thread *thread = &ring->log.threads.items[stall->thread];
    struct incident incident = {
        .start_ns = stall->start_ns,
        .is_skipped = !quota_take(&watch->quota, now(watch), saver_has_room(watch->saver)),
        .notice = {.pid = thread->pid, .tid = thread->tid}};
    incident.name = stall_name(epoch_time(watch, stall->start_ns), thread->tid);
    buffer_append(&incident.notice.thread_name, thread->name);
    const struct time_request *request = time_log_request(&ring->log, stall->request);
    if (request && request->method.size)
        buffer_printf(&incident.notice.request, "%.*s %.*s", STR_ARG(request->method),
                      STR_ARG(request->uri));
    watch->stall_count++;
    vector_push(&watch->incidents, incident);
    return vector_last(&watch->incidents);
}

static void cut_out(const struct watch *watch, const struct profile *ring,
                    const struct incident *incident, struct profile *part)
{
    struct stretch stretch = {.since_ns = later(incident->start_ns - MARGIN_NS, 0),
                              .until_ns = incident->end_ns + MARGIN_NS};
    /* It fails only without a log, or if a sum overflows, which counts of samples don't. */
    error_free(profile_cut(ring, stretch, part));
    part->start_ns = epoch_time(watch, 0);
    profile_start_at_first_run(part);
    part->duration_ns = time_log_end(&part->log);
    profile_set_fact(part, STR("program"), buffer_str(&incident->notice.thread_name));
    profile_set_fact(part, STR("mode"), STR("wall"));
    if (watch->is_ending || recorder_has_all_lines(watch->recorder))
        recorder_add_lines(watch->recorder, part);
    else
        profile_add_note(part, STR("native lines are left out: they were still being looked up"));
}

/* Prints the incident's line. Given its stall, also saves its files. */
static void report(struct watch *watch, const struct profile *ring, const struct stall *stall,
                   struct incident *incident, enum outcome outcome)
{
    if (incident->is_skipped)
        return;
    struct notice *notice = &incident->notice;
    notice->outcome = outcome;
    notice->start_ns = epoch_time(watch, incident->start_ns);
    notice->length_ns = incident->end_ns - incident->start_ns;
    struct saving saving = {.name = xstrdup(incident->name), .has_profile = stall};
    if (stall) {
        bool shows_cause;
        const struct dump *dump = snapshots_find(&watch->snapshots, ring, stall, &shows_cause);
        cause_describe(ring, stall, shows_cause ? dump : NULL, &notice->cause);
        notice->explained_ns = notice->length_ns;
        if (dump)
            snapshot_append_text(&saving.dump, dump);
        cut_out(watch, ring, incident, &saving.profile);
    }
    notice_copy(notice, &saving.notice);
    saver_add(watch->saver, saving);
}

/* Reviewing. */

static enum stage stage_due(const struct watch *watch, const struct stall *stall,
                            enum outcome outcome)
{
    if (watch->is_ending)
        return STAGE_DONE;
    if (outcome != OUTCOME_LASTING)
        return now(watch) >= stall_end(stall) + MARGIN_NS ? STAGE_DONE : STAGE_FOUND;
    int64_t excess_ns = stall->length_ns - watch->options.slower_than_ns;
    return excess_ns >= LONGEST_SAVED_NS ? STAGE_OVERLONG
           : excess_ns >= LASTING_NS     ? STAGE_LASTING
                                         : STAGE_FOUND;
}

/* A saving is put off while it would delay the next round. */
static bool may_save_now(struct watch *watch, int64_t deadline_ns)
{
    int64_t now_ns = now(watch);
    if (watch->is_ending)
        return true;
    if (now_ns > deadline_ns)
        return false;
    if (recorder_has_all_lines(watch->recorder)) {
        watch->lines_wanted_ns = 0;
        return true;
    }
    if (!watch->lines_wanted_ns)
        watch->lines_wanted_ns = now_ns;
    return now_ns >= watch->lines_wanted_ns + PATIENCE_NS;
}

/* Returns false if something was due, but had to be put off. */
static bool review_stall(struct watch *watch, const struct profile *ring, const struct stall *stall,
                         int64_t deadline_ns)
{
    struct incident *incident = find_incident(watch, ring, stall);
    if (incident ? incident->stage >= STAGE_OVERLONG : stall_end(stall) < watch->settled_ns)
        return true;
    const struct time_thread *thread = &ring->log.threads.items[stall->thread];
    enum outcome outcome =
        stall->is_unfinished ? outcome_of_unfinished(thread->pid, thread->tid) : OUTCOME_ENDED;
    enum stage stage = stage_due(watch, stall, outcome);
    if (incident)
        incident->end_ns = stall_end(stall);
    if (stage <= (incident ? incident->stage : STAGE_FOUND))
        return true;
    if (!may_save_now(watch, deadline_ns))
        return false;

    if (!incident)
        incident = open_incident(watch, ring, stall);
    incident->end_ns = stall_end(stall);
    incident->stage = stage;
    if (stage != STAGE_DONE)
        incident->anchor = anchor_of(ring, stall);
    report(watch, ring, stall, incident, outcome);
    return true;
}

/* For a stall that has been reported as lasting, and that the stall finder no longer follows. */
static void follow_by_anchor(struct watch *watch, const struct profile *ring,
                             struct incident *incident)
{
    incident->stage = STAGE_OVERLONG;
    enum outcome outcome = anchor_find_end(&incident->anchor, ring, &incident->end_ns)
                               ? OUTCOME_ENDED
                               : outcome_of_unfinished(incident->notice.pid, incident->notice.tid);
    if (outcome == OUTCOME_LASTING && !watch->is_ending)
        return;
    incident->stage = STAGE_DONE;
    report(watch, ring, NULL, incident, outcome);
}

static void review(struct watch *watch)
{
    int64_t start_ns = begin_job(watch);
    const struct profile *ring = recorder_profile_by_symbol(watch->recorder);
    profile_find_stalls(ring, watch->options.slower_than_ns, &watch->stalls);
    watch->next_review_ns = next_time(watch, start_ns, REVIEW_EVERY_NS);

    int64_t deadline_ns = now(watch) + ring->period_ns / 4;
    bool is_complete = true;
    vector_each (stall, &watch->stalls)
        is_complete &= review_stall(watch, ring, stall, deadline_ns);
    if (!is_complete) {
        watch->next_review_ns = now(watch) + 2 * (now(watch) - start_ns);
        return;
    }
    watch->settled_ns = start_ns - 2 * MARGIN_NS;
    watch->may_trim = true;
    vector_each (incident, &watch->incidents) {
        bool is_lost = incident->stage == STAGE_LASTING &&
                       (incident->end_ns < watch->settled_ns || watch->is_ending);
        if (incident->stage == STAGE_OVERLONG || is_lost)
            follow_by_anchor(watch, ring, incident);
    }
}

/* Forgetting. */

static void incident_deinit(struct incident *incident)
{
    notice_deinit(&incident->notice);
    free(incident->name);
}

static void trim_ring(struct watch *watch)
{
    /* A stall that began before this has an incident by now. */
    int64_t needed_ns = watch->settled_ns - watch->options.slower_than_ns - LASTING_NS;
    vector_each (incident, &watch->incidents)
        if (incident->stage == STAGE_LASTING)
            needed_ns = earlier(needed_ns, incident->start_ns);
    snapshots_forget(&watch->snapshots, needed_ns);
    int64_t start_ns = needed_ns - CONTEXT_NS;
    if (start_ns < watch->ring_start_ns + CONTEXT_NS)
        return;
    watch->ring_start_ns = start_ns;
    recorder_forget(watch->recorder, start_ns);

    size_t kept = 0;
    vector_each (incident, &watch->incidents) {
        if (incident->stage == STAGE_DONE && incident->end_ns < start_ns)
            incident_deinit(incident);
        else
            watch->incidents.items[kept++] = *incident;
    }
    watch->incidents.count = kept;
}

/* One job a tick, so that rounds fit between them. */
static void tick(void *context)
{
    struct watch *watch = context;
    int64_t now_ns = now(watch);
    if (watch->may_trim) {
        watch->may_trim = false;
        trim_ring(watch);
    } else if (now_ns >= watch->next_review_ns && watch->next_review_ns <= watch->next_look_ns) {
        review(watch);
        quota_warn(&watch->quota, now_ns, watch->options.warnings);
    } else if (now_ns >= watch->next_look_ns) {
        look_for_young_stalls(watch);
    }
}

struct error *watch_start(struct loop *loop, const struct watch_options *options,
                          struct watch **watch)
{
    struct stall_folder folder;
    struct saver *saver;
    struct error *error = stall_folder_open(options->folder, options->most_bytes, &folder);
    if (!error)
        error = saver_start(folder, options->stream, options->format, options->warnings, &saver);
    if (error)
        return error;
    *watch = xmalloc(sizeof **watch);
    **watch = (struct watch){.options = *options,
                             .recorder = loop->recorder,
                             .saver = saver,
                             .quota.most_a_minute = options->most_a_minute};
    int64_t tick_ns = earlier(TICK_NS, options->slower_than_ns / 10);
    loop_add_task(loop,
                  (struct loop_task){
                      .run = tick, .context = *watch, .interval_ns = tick_ns, .can_wait = true});
    return NULL;
}

struct watch_totals watch_finish(struct watch *watch)
{
    watch->is_ending = true;
    review(watch);
    struct saver_totals saved = saver_finish(watch->saver);
    struct watch_totals totals = {watch->stall_count, watch->quota.skipped, saved.failed,
                                  saved.deleted};
    vector_each (incident, &watch->incidents)
        incident_deinit(incident);
    vector_deinit(&watch->incidents);
    vector_deinit(&watch->stalls);
    snapshots_deinit(&watch->snapshots);
    free(watch);
    return totals;
}
