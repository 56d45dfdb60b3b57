/* The Trace Event format, which Perfetto and the Firefox Profiler open: a flame chart for each
 * thread, with its requests above the calls, and its memory as a counter. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "formats/io/call_events.h"
#include "formats/io/interface.h"
#include "profile/stretch.h"

/* Linux's ids are all lower. */
enum { FIRST_MADE_UP_ID = 1 << 22 };

struct trace_writer {
    struct call_listener listener;
    struct json_writer json;
    const struct profile *tree;
    int64_t pid, tid; /* of the thread at hand */
};

static void choose_thread(struct trace_writer *writer, uint32_t index)
{
    const struct time_log *log = &writer->tree->log;
    const struct time_thread *thread = &log->threads.items[index];
    /* Two threads on one track would break each other's nesting. */
    bool has_own_id = thread->tid && time_log_find_thread(log, thread->pid, thread->tid) == index;
    writer->tid = has_own_id ? thread->tid : FIRST_MADE_UP_ID + (int64_t)index;
    writer->pid = thread->pid ? thread->pid : FIRST_MADE_UP_ID;
}

/* Leaves the event open. */
static struct json_writer *open_event(struct trace_writer *writer, const char *phase,
                                      struct str name, int64_t time_ns)
{
    struct json_writer *json = &writer->json;
    jw_open(json, '{');
    jw_string(jw_key(json, "ph"), str_of(phase));
    jw_string(jw_key(json, "name"), name);
    jw_int(jw_key(json, "pid"), writer->pid);
    jw_int(jw_key(json, "tid"), writer->tid);
    fprintf(json->stream, ",\"ts\":%" PRId64 ".%03" PRId64, time_ns / NS_PER_US,
            time_ns % NS_PER_US);
    return json;
}

static void write_name(struct trace_writer *writer, struct str kind, struct str name)
{
    struct json_writer *json = open_event(writer, "M", kind, 0);
    jw_open(jw_key(json, "args"), '{');
    jw_string(jw_key(json, "name"), name);
    jw_close(json, '}');
    jw_close(json, '}');
}

static void write_call(struct call_listener *listener, bool begins, uint32_t id, int64_t time_ns)
{
    struct trace_writer *writer = container_of(listener, struct trace_writer, listener);
    const struct function *function = &writer->tree->functions.items[id];
    struct json_writer *json = open_event(writer, begins ? "B" : "E", function->name, time_ns);
    jw_string(jw_key(json, "cat"), function->kind ? code_kind_name(function->kind) : STR("code"));
    jw_close(json, '}');
}

static void write_request(struct trace_writer *writer, const char *phase, uint32_t id,
                          int64_t time_ns)
{
    const struct time_request *request = time_log_request(&writer->tree->log, id);
    if (!request)
        return;
    char *name = xasprintf("%.*s %.*s", STR_ARG(request->method), STR_ARG(request->uri));
    struct json_writer *json = open_event(writer, phase, str_trim(str_of(name)), time_ns);
    jw_string(jw_key(json, "cat"), STR("request"));
    jw_close(json, '}');
    free(name);
}

static void write_thread(struct trace_writer *writer, const struct time_thread *thread,
                         const struct time_run *runs, size_t count)
{
    if (thread->name.size && thread->pid == thread->tid)
        write_name(writer, STR("process_name"), thread->name);
    write_name(writer, STR("thread_name"), thread->name.size ? thread->name : STR("thread"));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end].request == runs[first].request)
            end++;
        write_request(writer, "B", runs[first].request, runs[first].start_ns);
        call_events_play(writer->tree, &runs[first], end - first, &writer->listener);
        write_request(writer, "E", runs[first].request, time_run_end(&runs[end - 1]));
    }
}

static void write_memory(struct trace_writer *writer, const struct time_memory *memory)
{
    choose_thread(writer, memory->thread);
    struct json_writer *json = open_event(writer, "C", STR("memory"), memory->time_ns);
    jw_open(jw_key(json, "args"), '{');
    jw_int(jw_key(json, "bytes"), memory->bytes);
    jw_close(json, '}');
    jw_close(json, '}');
}

static struct error *write_perfetto(const struct profile *profile,
                                    const struct write_options *options, FILE *stream)
{
    struct error *error = profile_check_times(profile);
    if (error)
        return error;
    const struct time_log *log = &profile->log;
    struct trace_writer writer = {{write_call}, {.stream = stream}, profile, 0, 0};
    struct json_writer *json = &writer.json;
    struct time_tracks tracks;
    time_tracks_init(&tracks, log);
    jw_open(json, '{');
    jw_open(jw_key(json, "traceEvents"), '[');
    for (uint32_t i = 0; i < log->threads.count; i++) {
        choose_thread(&writer, i);
        write_thread(&writer, &log->threads.items[i], &tracks.runs[tracks.first[i]],
                     tracks.first[i + 1] - tracks.first[i]);
    }
    vector_each (memory, &log->memory)
        write_memory(&writer, memory);
    jw_close(json, ']');
    jw_string(jw_key(json, "displayTimeUnit"), STR("ms"));
    jw_open(jw_key(json, "otherData"), '{');
    jw_optional(json, "title", options->title);
    jw_close(json, '}');
    jw_close(json, '}');
    putc('\n', stream);
    time_tracks_deinit(&tracks);
    return NULL;
}

const struct format perfetto_format = {
    .name = "perfetto",
    .suffixes = (const char *const[]){".perfetto.json", NULL},
    .write = write_perfetto,
};
