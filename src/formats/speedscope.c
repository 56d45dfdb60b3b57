/* speedscope's JSON: a "sampled" profile for each metric, which its title bar switches between.
 * If the samples have times, an "evented" profile for each thread follows, in time order. */
#include "base/json_writer.h"
#include "formats/io/call_events.h"
#include "formats/io/deep_stacks.h"
#include "formats/io/limits.h"
#include "formats/io/weighted_stacks.h"
#include "profile/metric.h"

/* How many JSON values each thing takes, at most. A stack also takes one for each frame. */
enum { HEADER_VALUES = 16, FUNCTION_VALUES = 4, STACK_VALUES = 2, EVENT_VALUES = 4 };

static void write_frames(const struct profile *tree, struct json_writer *writer)
{
    jw_open(jw_key(writer, "frames"), '[');
    vector_each (function, &tree->functions) {
        jw_open(writer, '{');
        jw_string(jw_key(writer, "name"), function->name);
        jw_optional(writer, "file", function->file);
        if (function->line)
            jw_int(jw_key(writer, "line"), function->line);
        jw_close(writer, '}');
    }
    jw_close(writer, ']');
}

static void write_stacks(const struct profile *tree, size_t metric, struct json_writer *writer)
{
    function_chain chain = {0};
    jw_open(jw_key(writer, "samples"), '[');
    for (size_t i = 0; i < tree->samples.count; i++) {
        if (profile_values(tree, i)[metric] <= 0)
            continue;
        profile_chain(tree, tree->samples.items[i].node, &chain);
        jw_open(writer, '[');
        vector_each (function, &chain)
            jw_int(writer, *function);
        jw_close(writer, ']');
    }
    jw_close(writer, ']');
    vector_deinit(&chain);
}

static void write_weights(const struct profile *tree, size_t metric, struct json_writer *writer)
{
    double total = 0;
    jw_open(jw_key(writer, "weights"), '[');
    for (size_t i = 0; i < tree->samples.count; i++) {
        int64_t value = profile_values(tree, i)[metric];
        if (value > 0) {
            jw_int(writer, value);
            total += (double)value;
        }
    }
    jw_close(writer, ']');
    jw_int(jw_key(writer, "startValue"), 0);
    jw_double(jw_key(writer, "endValue"), total);
}

static void write_metric(const struct profile *tree, size_t metric, struct json_writer *writer)
{
    char *name = xasprintf("%.*s%s", STR_ARG(tree->metrics[metric].name),
                           tree->estimated ? " (estimated stacks)" : "");
    jw_open(writer, '{');
    jw_string(jw_key(writer, "type"), STR("sampled"));
    jw_string(jw_key(writer, "name"), str_of(name));
    enum unit unit = tree->metrics[metric].unit;
    jw_string(jw_key(writer, "unit"), unit == UNIT_COUNT ? STR("none") : str_of(unit_name(unit)));
    write_stacks(tree, metric, writer);
    write_weights(tree, metric, writer);
    jw_close(writer, '}');
    free(name);
}

/* Whether a metric besides the chosen one gets a profile. Calls don't, since they don't add up
 * along a stack. Nor does a metric with negative values, which could be shown only in part. */
static bool is_worth_adding(const struct profile *tree, size_t metric)
{
    bool any_positive = false;
    for (size_t i = 0; i < tree->samples.count; i++) {
        if (profile_values(tree, i)[metric] < 0)
            return false;
        any_positive |= profile_values(tree, i)[metric] > 0;
    }
    return any_positive && !str_equal(tree->metrics[metric].name, METRIC_CALLS);
}

static int64_t values_of_metric(const struct profile *tree, size_t metric)
{
    int64_t values = HEADER_VALUES;
    for (size_t i = 0; i < tree->samples.count; i++) {
        if (profile_values(tree, i)[metric] <= 0)
            continue;
        values += STACK_VALUES;
        for (uint32_t node = tree->samples.items[i].node; node != NO_ID;
             node = tree->nodes.items[node].parent)
            values++;
    }
    return values;
}

/* The values that a document has left for its profiles, if it is to be read again. */
static int64_t room_for_profiles(const struct profile *tree)
{
    return MAX_DOCUMENT_VALUES - HEADER_VALUES - FUNCTION_VALUES * (int64_t)tree->functions.count;
}

static bool take_room(int64_t *room, int64_t values, struct str name, struct warnings *warnings)
{
    if (values > *room) {
        warnings_add(warnings, "left out %.*s, to keep the file small enough to read",
                     STR_ARG(name));
        return false;
    }
    *room -= values;
    return true;
}

struct event_counter {
    struct call_listener listener;
    int64_t values;
};

static void count_event(struct call_listener *listener, bool begins, uint32_t function,
                        int64_t time_ns)
{
    (void)begins, (void)function, (void)time_ns;
    container_of(listener, struct event_counter, listener)->values += EVENT_VALUES;
}

struct event_writer {
    struct call_listener listener;
    struct json_writer *json;
};

static void write_event(struct call_listener *listener, bool begins, uint32_t function,
                        int64_t time_ns)
{
    struct json_writer *writer = container_of(listener, struct event_writer, listener)->json;
    jw_open(writer, '{');
    jw_string(jw_key(writer, "type"), begins ? STR("O") : STR("C"));
    jw_int(jw_key(writer, "frame"), function);
    jw_int(jw_key(writer, "at"), time_ns);
    jw_close(writer, '}');
}

static void write_thread(const struct profile *tree, const struct time_run *runs, size_t count,
                         struct json_writer *writer)
{
    char *name = time_thread_title(&tree->log.threads.items[runs->thread]);
    jw_open(writer, '{');
    jw_string(jw_key(writer, "type"), STR("evented"));
    jw_string(jw_key(writer, "name"), str_of(name));
    jw_string(jw_key(writer, "unit"), STR("nanoseconds"));
    jw_int(jw_key(writer, "startValue"), runs->start_ns);
    jw_int(jw_key(writer, "endValue"), time_run_end(&runs[count - 1]));
    jw_open(jw_key(writer, "events"), '[');
    struct event_writer events = {{write_event}, writer};
    call_events_play(tree, runs, count, &events.listener);
    jw_close(writer, ']');
    jw_close(writer, '}');
    free(name);
}

static void write_threads(const struct profile *tree, int64_t room, struct warnings *warnings,
                          struct json_writer *writer)
{
    struct time_tracks tracks;
    time_tracks_init(&tracks, &tree->log);
    size_t count = tree->log.threads.count;
    struct event_counter events = {{count_event}, HEADER_VALUES * (int64_t)count};
    for (size_t i = 0; i < count && events.values <= room; i++)
        if (tracks.first[i + 1] > tracks.first[i])
            call_events_play(tree, &tracks.runs[tracks.first[i]],
                             tracks.first[i + 1] - tracks.first[i], &events.listener);
    bool fits = count && take_room(&room, events.values, STR("the order of the samples"), warnings);
    for (size_t i = 0; fits && i < count; i++)
        if (tracks.first[i + 1] > tracks.first[i])
            write_thread(tree, &tracks.runs[tracks.first[i]], tracks.first[i + 1] - tracks.first[i],
                         writer);
    time_tracks_deinit(&tracks);
}

static void write_file(const struct profile *tree, size_t first_metric,
                       const struct write_options *options, struct json_writer *writer)
{
    int64_t room = room_for_profiles(tree) - values_of_metric(tree, first_metric);
    if (room < 0)
        warnings_add(options->warnings, "there are too many stacks for xhstack to read this file "
                                        "again; keep a .pb.gz file too");
    jw_open(writer, '{');
    jw_string(jw_key(writer, "$schema"), STR("https://www.speedscope.app/file-format-schema.json"));
    jw_string(jw_key(writer, "exporter"), STR("xhstack@" XHSTACK_VERSION));
    jw_optional(writer, "name", options->title);
    jw_int(jw_key(writer, "activeProfileIndex"), 0);
    jw_open(jw_key(writer, "shared"), '{');
    write_frames(tree, writer);
    jw_close(writer, '}');
    jw_open(jw_key(writer, "profiles"), '[');
    write_metric(tree, first_metric, writer);
    for (size_t i = 0; i < tree->metric_count; i++)
        if (i != first_metric && is_worth_adding(tree, i) &&
            take_room(&room, values_of_metric(tree, i), tree->metrics[i].name, options->warnings))
            write_metric(tree, i, writer);
    write_threads(tree, room, options->warnings, writer);
    jw_close(writer, ']');
    jw_close(writer, '}');
    putc('\n', writer->stream);
}

static void shorten_to_fit(struct profile *tree, size_t metric, struct warnings *warnings)
{
    int64_t room = room_for_profiles(tree);
    if (values_of_metric(tree, metric) <= room)
        return;
    /* The mark of a shortened stack is one more function. */
    room -= HEADER_VALUES + FUNCTION_VALUES + STACK_VALUES * (int64_t)tree->samples.count;
    if (room > 0 && deep_stacks_shorten(tree, (uint64_t)room))
        warnings_add(warnings, "%s", DEEP_STACKS_NOTE);
}

static struct error *write_speedscope(const struct profile *profile,
                                      const struct write_options *options, FILE *stream)
{
    struct profile tree;
    size_t metric;
    struct error *error = weighted_stacks_of(profile, options, &tree, &metric);
    if (!error) {
        shorten_to_fit(&tree, metric, options->warnings);
        write_file(&tree, metric, options, &(struct json_writer){.stream = stream});
    }
    profile_deinit(&tree);
    return error;
}

const struct format speedscope_format = {
    .name = "speedscope",
    .suffixes = (const char *const[]){".speedscope.json", NULL},
    .write = write_speedscope,
};
