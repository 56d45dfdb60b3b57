#include "profile/time_log.h"

#include "base/clock.h"

#define FINEST_GRAIN_NS NS_PER_MS

void time_log_deinit(struct time_log *log)
{
    vector_deinit(&log->runs);
    vector_deinit(&log->threads);
    vector_deinit(&log->requests);
    vector_deinit(&log->memory);
    id_map_deinit(&log->thread_ids);
    string_table_deinit(&log->strings);
    *log = (struct time_log){0};
}

static uint64_t thread_key(int32_t pid, int32_t tid)
{
    return id_pair((uint32_t)pid, (uint32_t)tid);
}

uint32_t time_log_add_thread(struct time_log *log, int32_t pid, int32_t tid, struct str name)
{
    uint32_t id = (uint32_t)log->threads.count;
    id_map_set(&log->thread_ids, thread_key(pid, tid), id);
    vector_push(&log->threads,
                (struct time_thread){pid, tid, string_table_keep(&log->strings, name), NO_ID, 0});
    return id;
}

uint32_t time_log_find_thread(const struct time_log *log, int32_t pid, int32_t tid)
{
    return id_map_get(&log->thread_ids, thread_key(pid, tid));
}

uint32_t time_log_thread(struct time_log *log, int32_t pid, int32_t tid, struct str name)
{
    uint32_t id = time_log_find_thread(log, pid, tid);
    if (id == NO_ID)
        return time_log_add_thread(log, pid, tid, name);
    if (name.size && !str_equal(name, log->threads.items[id].name))
        log->threads.items[id].name = string_table_keep(&log->strings, name);
    return id;
}

uint32_t time_log_add_request(struct time_log *log, const struct time_request *request)
{
    vector_push(&log->requests,
                (struct time_request){string_table_keep(&log->strings, request->method),
                                      string_table_keep(&log->strings, request->uri),
                                      request->start_ns});
    return (uint32_t)log->requests.count;
}

static void push_run(struct time_log *log, const struct time_run *run)
{
    log->threads.items[run->thread].last_run = (uint32_t)log->runs.count;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a vector with capacity has items
    vector_push(&log->runs, *run);
}

static bool counts_fit(const struct time_run *a, const struct time_run *b)
{
    return !a->count == !b->count && b->count <= UINT32_MAX - a->count;
}

static bool continues(const struct time_run *last, const struct time_run *run)
{
    return last->sample == run->sample && last->request == run->request && !run->entered &&
           time_run_end(last) == run->start_ns && counts_fit(last, run);
}

static void absorb(struct time_run *last, const struct time_run *run)
{
    last->length_ns += run->length_ns;
    last->count += run->count;
}

/* Making room. */

/* Whether both are short, and start within the same stretch of the grain's length. */
static bool share_a_grain(const struct time_run *last, const struct time_run *run, int64_t grain_ns)
{
    return last->length_ns < grain_ns && run->length_ns < grain_ns &&
           last->start_ns / grain_ns == run->start_ns / grain_ns && counts_fit(last, run);
}

/* Of two runs that become one, each is as likely to give its sample as it is long. So shares stay
 * right on average, as if the rate had been lower. */
static void blend(struct time_run *last, const struct time_run *run, size_t seed)
{
    uint64_t total_ns = (uint64_t)(last->length_ns + run->length_ns);
    if (total_ns && hash_bytes(&seed, sizeof seed) % total_ns < (uint64_t)run->length_ns) {
        last->sample = run->sample;
        last->request = run->request;
    }
    last->entered = 0;
    absorb(last, run);
}

static void blend_short_runs(struct time_log *log)
{
    vector_each (thread, &log->threads)
        thread->last_run = NO_ID;
    size_t count = log->runs.count;
    log->runs.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct time_run run = log->runs.items[i];
        uint32_t last = log->threads.items[run.thread].last_run;
        if (last != NO_ID && share_a_grain(&log->runs.items[last], &run, log->grain_ns))
            blend(&log->runs.items[last], &run, i ^ (size_t)run.start_ns);
        else if (last != NO_ID && continues(&log->runs.items[last], &run))
            absorb(&log->runs.items[last], &run);
        else
            push_run(log, &run);
    }
}

/* URIs can be without number, so their text goes too. */
static void drop_unused_requests(struct time_log *log)
{
    struct time_log old = *log;
    log->strings = (struct string_table){0};
    memset(&log->requests, 0, sizeof log->requests);
    vector_each (thread, &log->threads)
        thread->name = string_table_keep(&log->strings, thread->name);
    uint32_t *ids = xcalloc(old.requests.count + 1, sizeof *ids);
    vector_each (run, &log->runs) {
        if (run->request != NO_REQUEST && ids[run->request] == NO_REQUEST)
            ids[run->request] = time_log_add_request(log, time_log_request(&old, run->request));
        run->request = ids[run->request];
    }
    free(ids);
    vector_deinit(&old.requests);
    string_table_deinit(&old.strings);
}

static size_t most_runs(const struct time_log *log)
{
    return log->most_runs ? log->most_runs : TIME_LOG_MOST_RUNS;
}

static void make_room(struct time_log *log)
{
    if (log->runs.count <= most_runs(log))
        return;
    size_t wanted = most_runs(log) - most_runs(log) / 4;
    int64_t end_ns = time_log_end(log);
    if (!log->grain_ns)
        log->grain_ns = FINEST_GRAIN_NS;
    for (blend_short_runs(log); log->runs.count > wanted; blend_short_runs(log)) {
        if (log->grain_ns > end_ns) {
            log->is_full = true;
            break;
        }
        log->grain_ns *= 2;
    }
    drop_unused_requests(log);
}

/* Adding. */

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : value > highest ? highest : value;
}

/* A gap of up to `slack_ns` after the thread's last run is given to that run. */
static void append(struct time_log *log, struct time_run run, int64_t slack_ns)
{
    uint32_t id = log->threads.items[run.thread].last_run;
    struct time_run *last = id == NO_ID ? NULL : &log->runs.items[id];
    run.start_ns = clamp(run.start_ns, last ? last->start_ns : 0, TIME_LOG_LATEST_NS);
    run.length_ns = clamp(run.length_ns, 0, TIME_LOG_LATEST_NS - run.start_ns);
    if (last && run.start_ns - time_run_end(last) <= slack_ns)
        last->length_ns = run.start_ns - last->start_ns;
    if (last && continues(last, &run))
        absorb(last, &run);
    else
        push_run(log, &run);
}

void time_log_add(struct time_log *log, struct time_run run)
{
    if (log->is_full)
        return;
    append(log, run, 0);
    make_room(log);
}

void time_log_add_sampled(struct time_log *log, struct time_run run)
{
    if (log->is_full)
        return;
    append(log, run, run.length_ns);
    make_room(log);
}

void time_log_hold(struct time_log *log, uint32_t thread, int64_t until_ns, int64_t most_ns)
{
    uint32_t id = log->threads.items[thread].last_run;
    if (id == NO_ID || log->is_full)
        return;
    int64_t gap_ns = clamp(until_ns, 0, TIME_LOG_LATEST_NS) - time_run_end(&log->runs.items[id]);
    if (gap_ns > 0 && gap_ns <= most_ns)
        log->runs.items[id].length_ns += gap_ns;
}

void time_log_add_memory(struct time_log *log, struct time_memory memory)
{
    memory.time_ns = clamp(memory.time_ns, 0, TIME_LOG_LATEST_NS);
    log->threads.items[memory.thread].last_memory = memory.bytes;
    vector_push(&log->memory, memory);
}

/* Of a thread's readings within one stretch of this length, the last stands for all. */
static void blend_memory(struct time_log *log, int64_t grain_ns)
{
    struct time_memory *readings = log->memory.items;
    size_t *last = xcalloc(log->threads.count, sizeof *last); /* each plus one */
    size_t kept = 0;
    for (size_t i = 0; i < log->memory.count; i++) {
        size_t *own = &last[readings[i].thread];
        if (!*own || readings[*own - 1].time_ns / grain_ns != readings[i].time_ns / grain_ns) {
            readings[kept] = readings[i];
            *own = ++kept;
        }
        readings[*own - 1].bytes = readings[i].bytes;
    }
    log->memory.count = kept;
    free(last);
}

void time_log_add_sampled_memory(struct time_log *log, struct time_memory memory)
{
    enum { VISIBLE_PART = 256 };
    int64_t last = log->threads.items[memory.thread].last_memory;
    if (log->is_full || llabs(memory.bytes - last) <= last / VISIBLE_PART)
        return;
    time_log_add_memory(log, memory);
    if (log->memory.count <= most_runs(log))
        return;
    for (int64_t grain_ns = FINEST_GRAIN_NS;
         log->memory.count > most_runs(log) / 2 && grain_ns < TIME_LOG_LATEST_NS; grain_ns *= 2)
        blend_memory(log, grain_ns);
}

int64_t time_log_end(const struct time_log *log)
{
    int64_t end_ns = 0;
    for (uint32_t thread = 0; thread < log->threads.count; thread++) {
        const struct time_run *last = time_log_last_run(log, thread);
        if (last && time_run_end(last) > end_ns)
            end_ns = time_run_end(last);
    }
    return end_ns;
}

void time_log_delay(struct time_log *log, int64_t delay_ns)
{
    delay_ns = clamp(delay_ns, 0, TIME_LOG_LATEST_NS - time_log_end(log));
    vector_each (run, &log->runs)
        run->start_ns += delay_ns;
    vector_each (memory, &log->memory)
        memory->time_ns = clamp(memory->time_ns + delay_ns, 0, TIME_LOG_LATEST_NS);
}

/* Copying. */

static uint32_t thread_to_continue(struct time_log *log, const struct time_thread *thread,
                                   const struct time_run *first, size_t earlier_threads)
{
    uint32_t id = time_log_find_thread(log, thread->pid, thread->tid);
    const struct time_run *last = id < earlier_threads ? time_log_last_run(log, id) : NULL;
    /* The last sample of one recording may reach into the next by a part of its period. */
    if (last && thread->tid &&
        first->start_ns > time_run_end(last) - last->length_ns / (last->count ? last->count : 1))
        return id;
    return time_log_add_thread(log, thread->pid, thread->tid, thread->name);
}

/* A request may go on from one recording into the next. */
static uint32_t request_to_continue(struct time_log *log, uint32_t thread,
                                    const struct time_request *request)
{
    const struct time_run *last = time_log_last_run(log, thread);
    const struct time_request *known = last ? time_log_request(log, last->request) : NULL;
    if (known && known->start_ns && known->start_ns == request->start_ns &&
        str_equal(known->uri, request->uri))
        return last->request;
    return time_log_add_request(log, request);
}

void time_log_copy(struct time_log *to, const struct time_log *from, const uint32_t *samples,
                   int64_t delay_ns)
{
    if (from->runs.count == 0)
        return;
    delay_ns = clamp(delay_ns, -TIME_LOG_LATEST_NS, TIME_LOG_LATEST_NS);
    size_t earlier_threads = to->threads.count;
    uint32_t *threads = xcalloc(from->threads.count, sizeof *threads); /* each plus one */
    uint32_t *requests = xcalloc(from->requests.count + 1, sizeof *requests);
    vector_each (given, &from->runs) {
        struct time_run run = *given;
        run.sample = samples[run.sample];
        run.start_ns += delay_ns;
        if (run.sample == NO_ID)
            continue;
        if (!threads[run.thread])
            threads[run.thread] =
                1 + thread_to_continue(to, &from->threads.items[run.thread], &run, earlier_threads);
        run.thread = threads[run.thread] - 1;
        if (run.request != NO_REQUEST && requests[run.request] == NO_REQUEST)
            requests[run.request] =
                request_to_continue(to, run.thread, time_log_request(from, run.request));
        run.request = requests[run.request];
        append(to, run, 0);
    }
    vector_each (memory, &from->memory)
        if (threads[memory->thread])
            time_log_add_memory(to, (struct time_memory){memory->time_ns + delay_ns, memory->bytes,
                                                         threads[memory->thread] - 1});
    free(requests);
    free(threads);
    if (from->grain_ns > to->grain_ns)
        to->grain_ns = from->grain_ns;
    if (from->most_runs > to->most_runs)
        to->most_runs = from->most_runs;
    to->is_full |= from->is_full;
    make_room(to);
}

void time_tracks_init(struct time_tracks *tracks, const struct time_log *log)
{
    tracks->runs = xcalloc(log->runs.count, sizeof *tracks->runs);
    /* Each thread's place is kept one slot up while it is filled, and ends as the next one's. */
    size_t *first = tracks->first = xcalloc(log->threads.count + 2, sizeof *first);
    vector_each (run, &log->runs)
        first[run->thread + 2]++;
    for (size_t i = 2; i < log->threads.count + 2; i++)
        first[i] += first[i - 1];
    vector_each (run, &log->runs)
        tracks->runs[first[run->thread + 1]++] = *run;
}

void time_tracks_deinit(struct time_tracks *tracks)
{
    free(tracks->runs);
    free(tracks->first);
}
