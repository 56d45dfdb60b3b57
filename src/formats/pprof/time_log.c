#include "formats/pprof/time_log.h"

/* Makes room for one of a message's repeated fields. */
#define NEW_FIELD(encoder, message, field, size) \
    ((message).n_##field = (size),               \
     (message).field = arena_alloc(&(encoder)->arena, (size) * sizeof *(message).field))

static Pprof__TimedThread *encode_thread(struct encoder *encoder, const struct time_thread *given,
                                         const struct time_run *runs, size_t count)
{
    Pprof__TimedThread thread = PPROF__TIMED_THREAD__INIT;
    thread.pid = given->pid;
    thread.tid = given->tid;
    thread.name = encoder_string(encoder, given->name);
    NEW_FIELD(encoder, thread, gap, count);
    NEW_FIELD(encoder, thread, length, count);
    NEW_FIELD(encoder, thread, sample, count);
    NEW_FIELD(encoder, thread, request, count);
    NEW_FIELD(encoder, thread, count, count);
    NEW_FIELD(encoder, thread, entered, count);
    for (size_t i = 0; i < count; i++) {
        thread.gap[i] = (uint64_t)(runs[i].start_ns - (i ? time_run_end(&runs[i - 1]) : 0));
        thread.length[i] = (uint64_t)runs[i].length_ns;
        thread.sample[i] = runs[i].sample;
        thread.request[i] = runs[i].request;
        thread.count[i] = runs[i].count;
        thread.entered[i] = runs[i].entered;
    }
    return KEEP(encoder, thread);
}

static Pprof__Request *encode_request(struct encoder *encoder, const struct time_request *given)
{
    Pprof__Request request = PPROF__REQUEST__INIT;
    request.method = encoder_string(encoder, given->method);
    request.uri = encoder_string(encoder, given->uri);
    request.start = given->start_ns;
    return KEEP(encoder, request);
}

// NOLINTBEGIN(bugprone-sizeof-expression): some fields are arrays of pointers
void encoder_add_time_log(struct encoder *encoder)
{
    const struct time_log *given = &encoder->tree->log;
    if (given->runs.count == 0)
        return;
    Pprof__TimeLog log = PPROF__TIME_LOG__INIT;
    log.grain = given->grain_ns;
    log.is_full = given->is_full;

    struct time_tracks tracks;
    time_tracks_init(&tracks, given);
    NEW_FIELD(encoder, log, thread, given->threads.count);
    for (size_t i = 0; i < log.n_thread; i++)
        log.thread[i] =
            encode_thread(encoder, &given->threads.items[i], &tracks.runs[tracks.first[i]],
                          tracks.first[i + 1] - tracks.first[i]);
    time_tracks_deinit(&tracks);

    NEW_FIELD(encoder, log, request, given->requests.count);
    for (size_t i = 0; i < log.n_request; i++)
        log.request[i] = encode_request(encoder, &given->requests.items[i]);

    NEW_FIELD(encoder, log, memory_thread, given->memory.count);
    NEW_FIELD(encoder, log, memory_time, given->memory.count);
    NEW_FIELD(encoder, log, memory_bytes, given->memory.count);
    for (size_t i = 0; i < given->memory.count; i++) {
        log.memory_thread[i] = given->memory.items[i].thread;
        log.memory_time[i] = given->memory.items[i].time_ns;
        log.memory_bytes[i] = given->memory.items[i].bytes;
    }
    encoder->message.time_log = KEEP(encoder, log);
}
// NOLINTEND(bugprone-sizeof-expression)

static struct error *decode_thread(struct code_decoder *code, const Pprof__TimedThread *thread,
                                   const uint32_t *rows)
{
    struct time_log *log = &code->profile->log;
    size_t count = thread->n_gap;
    if (thread->n_length != count || thread->n_sample != count || thread->n_request != count ||
        thread->n_count != count || thread->n_entered != count)
        return error_new("a thread's lists differ in length");
    struct time_run run = {.thread = time_log_add_thread(log, thread->pid, thread->tid,
                                                         code_decoder_string(code, thread->name))};
    for (size_t i = 0; i < count; i++) {
        uint64_t left_ns = (uint64_t)(TIME_LOG_LATEST_NS - time_run_end(&run));
        if (thread->gap[i] > left_ns || thread->length[i] > left_ns - thread->gap[i])
            return error_new("a time is impossibly late");
        if (thread->sample[i] >= code->message->n_sample ||
            thread->request[i] > log->requests.count)
            return error_new("it refers to a sample or a request that the file lacks");
        run.start_ns = time_run_end(&run) + (int64_t)thread->gap[i];
        run.length_ns = (int64_t)thread->length[i];
        run.sample = rows[thread->sample[i]];
        run.request = thread->request[i];
        run.count = thread->count[i];
        run.entered = thread->entered[i];
        time_log_add(log, run);
    }
    return NULL;
}

static struct error *decode_memory(const Pprof__TimeLog *given, struct time_log *log)
{
    size_t count = given->n_memory_thread;
    if (given->n_memory_time != count || given->n_memory_bytes != count)
        return error_new("its lists of memory differ in length");
    for (size_t i = 0; i < count; i++) {
        if (given->memory_thread[i] >= log->threads.count)
            return error_new("it refers to a thread that the file lacks");
        time_log_add_memory(log, (struct time_memory){given->memory_time[i], given->memory_bytes[i],
                                                      given->memory_thread[i]});
    }
    return NULL;
}

struct error *decode_time_log(struct code_decoder *code, const uint32_t *rows)
{
    const Pprof__TimeLog *given = code->message->time_log;
    struct time_log *log = &code->profile->log;
    if (given->grain < 0 || given->grain > TIME_LOG_LATEST_NS)
        return error_new("its timeline is damaged: the grain is impossible");
    for (size_t i = 0; i < given->n_request; i++) {
        const Pprof__Request *request = given->request[i];
        time_log_add_request(log, &(struct time_request){code_decoder_string(code, request->method),
                                                         code_decoder_string(code, request->uri),
                                                         request->start});
    }
    /* What was saved opens whole, even if it is longer than a recording would be. */
    log->most_runs = SIZE_MAX;
    struct error *error = NULL;
    for (size_t i = 0; !error && i < given->n_thread; i++)
        error = decode_thread(code, given->thread[i], rows);
    log->most_runs = log->runs.count > TIME_LOG_MOST_RUNS ? log->runs.count : 0;
    log->grain_ns = given->grain;
    log->is_full = given->is_full;
    return error_context(error ? error : decode_memory(given, log), "its timeline is damaged");
}
