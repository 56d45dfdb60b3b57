#include "report/stalls.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/stalls.h"
#include "profile/stretch.h"
#include "report/figure.h"

/* With fewer samples than this in a stall, short calls are easily taken for one. */
enum { ENOUGH_SAMPLES = 5 };

struct findings {
    stall_list stalls; /* those to list */
    size_t count;      /* of all */
    int64_t total_ns;
    char *caveat; /* may be NULL */
};

static int compare_lengths(const void *left, const void *right)
{
    const struct stall *a = left, *b = right;
    return a->length_ns != b->length_ns ? COMPARE(b->length_ns, a->length_ns)
                                        : COMPARE(a->start_ns, b->start_ns);
}

static struct figure duration(int64_t ns)
{
    return figure_of((double)ns, UNIT_NANOSECONDS);
}

static double seconds(int64_t ns)
{
    int64_t whole_us = ns / NS_PER_US;
    return (double)whole_us / 1e6;
}

/* Another tool's log has stacks and their times, but no period and no states. */
static bool is_from_a_log(const struct profile *profile)
{
    const struct time_run *first = profile->log.runs.items;
    return profile->log.runs.count && first->count && !profile->period_ns &&
           profile->samples.items[first->sample].state == RUN_STATE_UNKNOWN;
}

static bool sees_each_request_once(const struct time_log *log)
{
    vector_each (run, &log->runs)
        if (run->count != 1 || run->request == NO_REQUEST)
            return false;
    return log->runs.count && log->runs.count == log->requests.count;
}

static char *find_caveat(const struct profile *profile, int64_t least_ns)
{
    if (!profile->period_ns && sees_each_request_once(&profile->log))
        return xstrdup("each request was seen only once, as in a slow log, so its length is "
                       "unknown; --chains shows where they were");
    if (is_from_a_log(profile))
        return xstrdup("a log doesn't show what happened between its stacks, nor which threads "
                       "waited for work: stalls may be missed, and idle threads listed");
    int64_t step_ns =
        profile->log.grain_ns > profile->period_ns ? profile->log.grain_ns : profile->period_ns;
    if (least_ns / ENOUGH_SAMPLES < step_ns)
        return xasprintf("the timeline has one sample for every %s, which is too few to find "
                         "stalls of %s reliably",
                         duration(step_ns).text, duration(least_ns).text);
    if (str_equal(profile_fact(profile, STR("mode")), STR("cpu")))
        return xasprintf("a recording in cpu mode doesn't show the stalls in which a thread waits");
    return NULL;
}

static struct findings find(const struct profile *profile, int64_t least_ns, size_t limit)
{
    struct findings found = {.caveat = find_caveat(profile, least_ns)};
    profile_find_stalls(profile, least_ns, &found.stalls);
    found.count = found.stalls.count;
    vector_each (stall, &found.stalls)
        if (__builtin_add_overflow(found.total_ns, stall->length_ns, &found.total_ns))
            found.total_ns = INT64_MAX;
    if (limit && limit < found.count) {
        vector_sort(&found.stalls, compare_lengths);
        found.stalls.count = limit;
    }
    return found;
}

static void findings_deinit(struct findings *found)
{
    vector_deinit(&found->stalls);
    free(found->caveat);
}

static void append_time_of_day(struct buffer *line, const struct profile *profile, int64_t at_ns)
{
    int64_t time_ns;
    if (!profile->start_ns || __builtin_add_overflow(profile->start_ns, at_ns, &time_ns))
        return;
    struct tm local;
    if (localtime_r(&(time_t){time_ns / NS_PER_SECOND}, &local))
        buffer_printf(line, " (%02d:%02d:%02d.%03d)", local.tm_hour, local.tm_min, local.tm_sec,
                      (int)(time_ns % NS_PER_SECOND / NS_PER_MS));
}

static void print_heading(const struct profile *profile, const struct stall *stall,
                          const struct view *view)
{
    const struct time_thread *thread = &profile->log.threads.items[stall->thread];
    const struct time_request *request = time_log_request(&profile->log, stall->request);
    bool may_be_longer = stall->began_earlier || stall->is_unfinished || stall->borders_hole;
    struct buffer line = {0};
    buffer_printf(&line, "%s%s at %.3f s", may_be_longer ? "at least " : "",
                  duration(stall->length_ns).text, seconds(stall->start_ns));
    append_time_of_day(&line, profile, stall->start_ns);
    if (request)
        buffer_printf(&line, ", %.*s%s%.*s", STR_ARG(request->method),
                      request->method.size ? " " : "", STR_ARG(request->uri));
    if (thread->name.size)
        buffer_printf(&line, ", %.*s", STR_ARG(thread->name));
    if (thread->tid)
        buffer_printf(&line, ", thread %d", thread->tid);
    if (thread->pid && thread->pid != thread->tid)
        buffer_printf(&line, " of process %d", thread->pid);
    view_wrap(view, TINT_STRONG, buffer_str(&line), 0, 2);
    buffer_deinit(&line);
}

static void print_stall(const struct profile *profile, const struct stall *stall,
                        const struct view *view)
{
    putc('\n', view->stream);
    print_heading(profile, stall, view);
    struct buffer line = {0};
    buffer_printf(&line, "%s in ", duration(stall->node_ns).text);
    for (uint32_t at = stall->node; at != NO_ID; at = profile->nodes.items[at].parent)
        buffer_printf(&line, "%s%.*s", at == stall->node ? "" : " < ",
                      STR_ARG(profile_name(profile, profile->nodes.items[at].function)));
    fputs("  ", view->stream);
    view_wrap(view, TINT_NONE, buffer_str(&line), 2, 4);
    if (stall->waiting_ns)
        view_paragraph(view, TINT_FAINT, "  the thread waited for %s of the stall",
                       figure_share((double)stall->waiting_ns, (double)stall->length_ns).text);
    buffer_deinit(&line);
}

struct error *report_stalls_text(const struct profile *profile, int64_t least_ns, size_t limit,
                                 const struct view *view)
{
    struct error *error = profile_check_times(profile);
    if (error)
        return error;
    struct findings found = find(profile, least_ns, limit);
    if (found.count)
        view_paragraph(view, TINT_STRONG, "%s stall%s of %s or more, %s in all",
                       grouped((int64_t)found.count).text, plural(found.count),
                       duration(least_ns).text, duration(found.total_ns).text);
    else
        view_paragraph(view, TINT_STRONG, "No stall of %s or more", duration(least_ns).text);
    vector_each (note, &profile->notes)
        view_paragraph(view, TINT_WARNING, "note: %.*s", STR_ARG(*note));
    if (found.caveat)
        view_paragraph(view, TINT_WARNING, "note: %s", found.caveat);
    vector_each (stall, &found.stalls)
        print_stall(profile, stall, view);
    if (found.stalls.count < found.count) {
        putc('\n', view->stream);
        view_paragraph(view, TINT_FAINT, "These are the longest; -n all lists every one.");
    }
    findings_deinit(&found);
    return NULL;
}

static void write_stall(const struct profile *profile, const struct stall *stall,
                        struct json_writer *json)
{
    const struct time_thread *thread = &profile->log.threads.items[stall->thread];
    const struct time_request *request = time_log_request(&profile->log, stall->request);
    jw_open(json, '{');
    jw_double(jw_key(json, "start"), seconds(stall->start_ns));
    jw_double(jw_key(json, "seconds"), seconds(stall->length_ns));
    if (thread->pid)
        jw_int(jw_key(json, "pid"), thread->pid);
    if (thread->tid)
        jw_int(jw_key(json, "tid"), thread->tid);
    jw_optional(json, "thread", thread->name);
    if (request) {
        jw_open(jw_key(json, "request"), '{');
        jw_optional(json, "method", request->method);
        jw_optional(json, "uri", request->uri);
        jw_close(json, '}');
    }
    function_chain chain = {0};
    profile_chain(profile, stall->node, &chain);
    jw_open(jw_key(json, "frames"), '[');
    vector_each (function, &chain)
        jw_string(json, profile_name(profile, *function));
    jw_close(json, ']');
    vector_deinit(&chain);
    jw_double(jw_key(json, "seconds_in_frames"), seconds(stall->node_ns));
    jw_double(jw_key(json, "seconds_waiting"), seconds(stall->waiting_ns));
    jw_bool(jw_key(json, "began_earlier"), stall->began_earlier);
    jw_bool(jw_key(json, "unfinished"), stall->is_unfinished);
    jw_bool(jw_key(json, "borders_hole"), stall->borders_hole);
    jw_close(json, '}');
}

struct error *report_stalls_json(const struct profile *profile, int64_t least_ns, size_t limit,
                                 FILE *stream)
{
    struct error *error = profile_check_times(profile);
    if (error)
        return error;
    struct findings found = find(profile, least_ns, limit);
    struct json_writer json = {.stream = stream};
    jw_open(&json, '{');
    jw_open(jw_key(&json, "stalls"), '[');
    vector_each (stall, &found.stalls)
        write_stall(profile, stall, &json);
    jw_close(&json, ']');
    jw_open(jw_key(&json, "notes"), '[');
    vector_each (note, &profile->notes)
        jw_string(&json, *note);
    if (found.caveat)
        jw_string(&json, str_of(found.caveat));
    jw_close(&json, ']');
    jw_close(&json, '}');
    putc('\n', stream);
    findings_deinit(&found);
    return NULL;
}
