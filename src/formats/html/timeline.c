#include "formats/html/timeline.h"

#include "base/clock.h"
#include "profile/copy.h"
#include "profile/stalls.h"

/* A stall is marked from this length on, and only if it spans enough samples to be believed. */
enum { LEAST_STALL_NS = 100 * NS_PER_MS, LEAST_STALL_PERIODS = 5 };

enum { STATE_IDLE = RUN_STATE_WAITING + 1 };

struct timeline_writer {
    struct page *page;
    /* Reduced as the page's two trees are, so that nodes have the same indexes as there. The
     * samples of `lines` are the timeline's kinds. */
    struct profile lines, functions;
    bool is_traced;
    int64_t tick_ns;
    uint32_t *kinds;          /* by sample; NO_ID for one that isn't in the log */
    VECTOR(uint32_t) samples; /* by kind */
    stall_list stalls;
    struct buffer title;
};

static void number_kinds(struct timeline_writer *writer)
{
    size_t count = writer->lines.samples.count;
    writer->kinds = xcalloc(count, sizeof *writer->kinds);
    memset(writer->kinds, 0xff, count * sizeof *writer->kinds);
    vector_each (run, &writer->lines.log.runs) {
        if (writer->kinds[run->sample] != NO_ID)
            continue;
        writer->kinds[run->sample] = (uint32_t)writer->samples.count;
        vector_push(&writer->samples, run->sample);
    }
}

static void write_nodes(struct timeline_writer *writer)
{
    const struct profile *lines = &writer->lines;
    uint32_t *nodes = xcalloc(lines->nodes.count, sizeof *nodes);
    for (size_t i = 0; i < lines->nodes.count; i++) {
        const struct node *node = &lines->nodes.items[i];
        nodes[i] =
            profile_node(&writer->functions, node->parent == NO_ID ? NO_ID : nodes[node->parent],
                         node->function);
    }
    struct json_writer *json = writer->page->json;
    open_member(writer->page, "nodes", '[');
    vector_each (sample, &writer->samples)
        jw_int(json, nodes[lines->samples.items[*sample].node]);
    jw_close(json, ']');
    open_member(writer->page, "lineNodes", '[');
    vector_each (sample, &writer->samples)
        jw_int(json, lines->samples.items[*sample].node);
    jw_close(json, ']');
    free(nodes);
}

static void write_labels_and_states(struct timeline_writer *writer)
{
    const struct profile *lines = &writer->lines;
    struct json_writer *json = writer->page->json;
    open_member(writer->page, "labelSets", '[');
    vector_each (index, &writer->samples) {
        const struct label_set *set =
            &lines->label_sets.items[lines->samples.items[*index].label_set];
        jw_int(json, profile_label_set(&writer->functions, set->labels, set->count));
    }
    jw_close(json, ']');
    open_member(writer->page, "states", '[');
    vector_each (index, &writer->samples) {
        const struct sample *sample = &lines->samples.items[*index];
        bool is_idle =
            label_set_value(&lines->label_sets.items[sample->label_set], LABEL_IDLE).size;
        jw_int(json, is_idle ? STATE_IDLE : (int)sample->state);
    }
    jw_close(json, ']');
}

/* What one sample, or one tick of a trace, is worth in each metric, as in `profile_cut`. */
static void write_worths(struct timeline_writer *writer)
{
    const struct profile *lines = &writer->lines;
    const struct page_content *content = writer->page->content;
    struct json_writer *json = writer->page->json;
    int counted = profile_find_metric(lines, METRIC_SAMPLES);
    double *logged = xcalloc(lines->samples.count, sizeof *logged);
    vector_each (run, &lines->log.runs)
        logged[run->sample] += run->count;

    open_member(writer->page, "values", '[');
    for (size_t i = 0; i < content->metric_count; i++) {
        int metric = profile_find_metric(lines, content->metrics[i].name);
        bool is_known = !writer->is_traced || str_equal(content->metrics[i].name, METRIC_WALL_TIME);
        jw_open(json, '[');
        for (size_t kind = 0; is_known && kind < writer->samples.count; kind++) {
            const int64_t *values = profile_values(lines, writer->samples.items[kind]);
            double count = counted >= 0 && values[counted] > 0
                               ? (double)values[counted]
                               : logged[writer->samples.items[kind]];
            if (writer->is_traced)
                jw_double(json, (double)writer->tick_ns / NS_PER_US);
            else
                jw_double(json, count > 0 ? (double)values[metric] / count : 0);
        }
        jw_close(json, ']');
    }
    jw_close(json, ']');
    free(logged);
}

static void write_spans(struct timeline_writer *writer, const struct time_run *runs, size_t count)
{
    struct json_writer *json = writer->page->json;
    int64_t previous_end = 0;
    open_member(writer->page, "spans", '[');
    for (const struct time_run *run = runs; run < runs + count; run++) {
        int64_t start = run->start_ns / writer->tick_ns, end = time_run_end(run) / writer->tick_ns;
        jw_int(json, start - previous_end);
        jw_int(json, end - start);
        jw_int(json, writer->kinds[run->sample]);
        jw_int(json, run->count);
        jw_int(json, run->entered);
        previous_end = end;
    }
    jw_close(json, ']');
}

/* Writes a mark with the title that has been gathered, and empties that. */
static void write_mark(struct timeline_writer *writer, int64_t start_ns, int64_t end_ns)
{
    struct json_writer *json = writer->page->json;
    jw_open(json, '{');
    jw_int(jw_key(json, "start"), start_ns / writer->tick_ns * writer->tick_ns);
    jw_int(jw_key(json, "end"), end_ns / writer->tick_ns * writer->tick_ns);
    jw_key(json, "title");
    page_write_text(writer->page, buffer_str(&writer->title));
    jw_close(json, '}');
    writer->title.size = 0;
}

static void append_request(struct buffer *title, const struct time_request *request)
{
    buffer_append(title, request->method);
    buffer_append(title, request->method.size ? STR(" ") : STR(""));
    buffer_append(title, request->uri);
}

static void write_requests(struct timeline_writer *writer, const struct time_run *runs,
                           size_t count)
{
    open_member(writer->page, "requests", '[');
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && runs[last + 1].request == runs[first].request)
            last++;
        if (runs[first].request == NO_REQUEST)
            continue;
        append_request(&writer->title, time_log_request(&writer->lines.log, runs[first].request));
        write_mark(writer, runs[first].start_ns, time_run_end(&runs[last]));
    }
    jw_close(writer->page->json, ']');
}

/* The innermost function of the chain that has a name, or else its outermost. */
static struct str innermost_name(const struct profile *profile, uint32_t id)
{
    const struct node *node = &profile->nodes.items[id];
    while (node->parent != NO_ID && profile_is_unnamed(profile, node->function))
        node = &profile->nodes.items[node->parent];
    return profile_name(profile, node->function);
}

static void write_stalls(struct timeline_writer *writer, uint32_t thread)
{
    const struct profile *lines = &writer->lines;
    open_member(writer->page, "stalls", '[');
    vector_each (stall, &writer->stalls) {
        if (stall->thread != thread)
            continue;
        if (stall->request != NO_REQUEST)
            append_request(&writer->title, time_log_request(&lines->log, stall->request));
        if (stall->node != NO_ID) {
            buffer_append(&writer->title, writer->title.size ? STR(" in ") : STR("in "));
            buffer_append(&writer->title, innermost_name(lines, stall->node));
        }
        write_mark(writer, stall->start_ns, stall->start_ns + stall->length_ns);
    }
    jw_close(writer->page->json, ']');
}

static void write_memory(struct timeline_writer *writer, uint32_t thread)
{
    struct json_writer *json = writer->page->json;
    open_member(writer->page, "memory", '[');
    vector_each (memory, &writer->lines.log.memory) {
        if (memory->thread != thread)
            continue;
        jw_int(json, memory->time_ns / writer->tick_ns);
        jw_int(json, memory->bytes);
    }
    jw_close(json, ']');
}

static void write_tracks(struct timeline_writer *writer)
{
    const struct time_log *log = &writer->lines.log;
    struct page *page = writer->page;
    struct time_tracks tracks;
    time_tracks_init(&tracks, log);
    open_member(page, "tracks", '[');
    for (uint32_t i = 0; i < log->threads.count; i++) {
        const struct time_run *runs = tracks.runs + tracks.first[i];
        size_t count = tracks.first[i + 1] - tracks.first[i];
        if (count == 0)
            continue;
        const struct time_thread *thread = &log->threads.items[i];
        jw_open(page->json, '{');
        jw_int(jw_key(page->json, "id"), i);
        jw_int(jw_key(page->json, "tid"), thread->tid ? thread->tid : thread->pid);
        jw_key(page->json, "name");
        page_write_text(page, thread->name);
        write_spans(writer, runs, count);
        write_requests(writer, runs, count);
        write_stalls(writer, i);
        write_memory(writer, i);
        jw_close(page->json, '}');
    }
    jw_close(page->json, ']');
    time_tracks_deinit(&tracks);
}

static void write_timeline(struct timeline_writer *writer)
{
    const struct profile *profile = &writer->lines;
    struct json_writer *json = writer->page->json;
    writer->is_traced = profile->log.runs.items[0].count == 0;
    writer->tick_ns = writer->is_traced ? 1 : NS_PER_US;
    int64_t stall_ns = LEAST_STALL_NS;
    if (profile->period_ns > stall_ns / LEAST_STALL_PERIODS &&
        profile->period_ns < TIME_LOG_LATEST_NS / 2)
        stall_ns = LEAST_STALL_PERIODS * profile->period_ns;
    profile_find_stalls(profile, stall_ns, &writer->stalls);
    number_kinds(writer);

    open_member(writer->page, "timeline", '{');
    int64_t end_ns = time_log_end(&profile->log);
    jw_int(jw_key(json, "lengthNs"), end_ns > 0 ? end_ns : 1);
    jw_int(jw_key(json, "tickNs"), writer->tick_ns);
    jw_int(jw_key(json, "stallNs"), stall_ns);
    jw_bool(jw_key(json, "traced"), writer->is_traced);
    open_member(writer->page, "kinds", '{');
    write_nodes(writer);
    write_labels_and_states(writer);
    write_worths(writer);
    jw_close(json, '}');
    write_tracks(writer);
    jw_close(json, '}');
}

struct error *page_write_timeline(struct page *page, const struct profile *profile)
{
    if (profile->log.runs.count == 0)
        return NULL;
    struct timeline_writer writer = {.page = page};
    struct error *error = profile_reduce(profile, GRAIN_LINES, &writer.lines);
    if (!error) {
        error = profile_reduce(profile, GRAIN_FUNCTIONS, &writer.functions);
        if (!error && writer.lines.log.runs.count)
            write_timeline(&writer);
        profile_deinit(&writer.functions);
    }
    profile_deinit(&writer.lines);
    free(writer.kinds);
    vector_deinit(&writer.samples);
    vector_deinit(&writer.stalls);
    buffer_deinit(&writer.title);
    return error;
}
