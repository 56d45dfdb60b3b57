#include "top/snapshot.h"

#include "base/clock.h"
#include "base/text.h"
#include "dump/write.h"
#include "profile/activity.h"
#include "profile/copy.h"
#include "report/figure.h"

void top_snapshot_deinit(struct top_snapshot *snapshot)
{
    summary_deinit(&snapshot->summary);
    profile_deinit(&snapshot->profile);
    vector_deinit(&snapshot->threads);
    dump_deinit(&snapshot->dump);
    buffer_deinit(&snapshot->title);
}

static struct str describe_request(struct dump *dump, const struct thread_dump *thread)
{
    const struct php_request *request = &thread->request;
    struct str target = request->uri.size ? request->uri : request->script;
    if (thread->php_idle || target.size == 0)
        return thread->php_idle ? STR("idle") : STR("");
    struct buffer text = {0};
    if (request->method.size)
        buffer_printf(&text, "%.*s ", STR_ARG(request->method));
    buffer_append(&text, target);
    if (request->start_ns && request->start_ns < dump->time_ns)
        buffer_printf(
            &text, ", %s",
            figure_of((double)(dump->time_ns - request->start_ns), UNIT_NANOSECONDS).text);
    struct str kept = arena_str(&dump->arena, buffer_str(&text));
    buffer_deinit(&text);
    return kept;
}

static struct str describe_activity(struct dump *dump, const struct thread_dump *thread)
{
    const struct wait *wait = &thread->wait;
    struct str object = wait->path.size ? wait->path : wait->object;
    struct buffer text = {0};
    buffer_append(&text, thread->deadlocked ? STR("DEADLOCK: ") : STR(""));
    if (thread->query.text.size)
        buffer_printf(&text, "%.*s; ", STR_ARG(thread->query.text));
    if (wait->syscall.size)
        buffer_append(&text, wait->syscall);
    else if (thread->frame_count)
        buffer_append(&text, thread->frames[0].function);
    if (object.size)
        buffer_printf(&text, " on %.*s", STR_ARG(object));
    describe_other_end(&text, wait);
    if (wait->holder)
        buffer_printf(&text, ", held by %d", wait->holder);
    struct str kept = arena_str(&dump->arena, buffer_str(&text));
    buffer_deinit(&text);
    return kept;
}

/* The pane is short, so what is most likely to be the trouble comes first. */
static int urgency(const struct thread_dump *thread)
{
    if (thread->deadlocked)
        return 4;
    if (thread->php_idle)
        return 0;
    if (thread->request.uri.size || thread->query.text.size || thread->wait.holder ||
        thread->state == 'D')
        return 3;
    return thread->state == 'R' ? 2 : 1;
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_dump *const *a = left, *const *b = right;
    if (urgency(*a) != urgency(*b))
        return COMPARE(urgency(*b), urgency(*a));
    int order = COMPARE((*a)->request.start_ns, (*b)->request.start_ns);
    return order ? order : COMPARE((*a)->tid, (*b)->tid);
}

static void list_threads(struct top_snapshot *snapshot)
{
    struct dump *dump = &snapshot->dump;
    VECTOR(const struct thread_dump *) sorted = {0};
    vector_each (process, &dump->processes)
        for (size_t i = 0; i < process->thread_count; i++)
            vector_push(&sorted, &process->threads[i]);
    vector_sort(&sorted, compare_threads);
    snapshot->threads.count = 0;
    vector_each (thread, &sorted)
        vector_push(&snapshot->threads,
                    (struct top_thread){(*thread)->tid, (*thread)->state, (*thread)->name,
                                        describe_request(dump, *thread),
                                        describe_activity(dump, *thread), (*thread)->title,
                                        (*thread)->frames, (*thread)->frame_count,
                                        (*thread)->cut_reason});
    vector_deinit(&sorted);
}

static void write_title(struct top_snapshot *snapshot)
{
    const struct profile *profile = &snapshot->profile;
    struct buffer *title = &snapshot->title;
    size_t processes = snapshot->dump.processes.count, threads = snapshot->threads.count;
    int64_t samples = snapshot->summary.totals[0];
    char clock[16];
    struct tm now;
    strftime(clock, sizeof clock, "%T", localtime_r(&(time_t){time(NULL)}, &now));

    title->size = 0;
    buffer_printf(title, "%s  %.*s  ", clock, STR_ARG(profile_fact(profile, STR("program"))));
    buffer_printf(title, "%s %.*s sample%s in %.1f s", grouped(samples).text,
                  STR_ARG(profile_fact(profile, STR("mode"))), plural((uint64_t)samples),
                  (double)profile->duration_ns / NS_PER_SECOND);
    int64_t idle = profile_activity(profile).idle;
    if (idle)
        buffer_printf(title, ", %s idle", figure_share((double)idle, (double)samples).text);
    if (processes > 1)
        buffer_printf(title, ", %zu processes", processes);
    if (threads)
        buffer_printf(title, ", %s thread%s", grouped((int64_t)threads).text, plural(threads));
}

struct error *top_snapshot_take(struct top_snapshot *snapshot, struct recorder *recorder,
                                bool dump_threads)
{
    if (dump_threads) {
        dump_deinit(&snapshot->dump);
        snapshot->dump = (struct dump){0};
        recorder_dump(recorder, &snapshot->dump);
        list_threads(snapshot);
    }
    summary_deinit(&snapshot->summary);
    snapshot->summary = (struct summary){0};
    profile_deinit(&snapshot->profile);
    struct error *error = profile_copy(recorder_profile(recorder), &snapshot->profile);
    if (!error)
        error = summary_init(&snapshot->summary, &snapshot->profile);
    recorder_describe(recorder, &snapshot->profile);
    write_title(snapshot);
    snapshot->data = (struct top_data){buffer_str(&snapshot->title), &snapshot->summary,
                                       snapshot->threads.items, snapshot->threads.count};
    return error;
}
