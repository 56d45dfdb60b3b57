#include "sample/sampler.h"

#include "base/log.h"
#include "sample/interrupt.h"

/* The limit on the memory of all distinct stacks, as paths and as strings. It is low enough for the
 * result to fit in a usual memory_limit. */
#define MAX_STACK_MB 48

static int64_t ticks_so_far(const struct sampler *sampler)
{
    int64_t since_first_ns = clock_ns(CLOCK_MONOTONIC) - sampler->first_ns;
    return since_first_ns < 0 ? 0 : since_first_ns / sampler->profile->interval_ns + 1;
}

static void ask_for_sample(struct sampler *sampler)
{
    timer_mark_due(&sampler->timer);
    if (sampler->interrupt)
        interrupt_raise(sampler->interrupt);
}

/* Runs on the timer's thread. */
static void on_tick(void *context)
{
    struct sampler *sampler = context;
    if (sampler->onlooker) {
        /* Due first, so that the next checkpoint waits for this copy, and no later one gets it. */
        timer_mark_due(&sampler->timer);
        onlooker_look(sampler->onlooker, sampler->glimpses, ticks_so_far(sampler));
        return;
    }
    if (sampler->glimpses)
        glimpses_add(sampler->glimpses, ticks_so_far(sampler));
    ask_for_sample(sampler);
}

static int start_timer(struct sampler *sampler)
{
    int64_t interval_ns = sampler->profile->interval_ns;
    return timer_start(&sampler->timer, sampler->first_ns + sampler->taken * interval_ns,
                       interval_ns, on_tick, sampler);
}

/* Samples are due at whole multiples of the interval, counted from 1970. */
static int64_t first_sample_since_1970(const struct profile *profile)
{
    return (profile->start_ns / profile->interval_ns + 1) * profile->interval_ns;
}

static void deinit(struct sampler *sampler)
{
    stack_reader_deinit(&sampler->reader);
    onlooker_free(sampler->onlooker);
    pefree(sampler->glimpses, true);
}

int sampler_start(struct sampler *sampler, struct profile *profile, struct sampling settings)
{
    profile->interval_ns = settings.interval_us * NS_PER_US;
    profile->start_ns = clock_ns(CLOCK_REALTIME);
    profile->first_sample_ns = first_sample_since_1970(profile) - profile->start_ns;
    profile->functions.keep_definitions = settings.call_paths;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    *sampler = (struct sampler){
        .profile = profile,
        .settings = settings,
        .start_ns = now_ns,
        .first_ns = now_ns + profile->first_sample_ns,
        .reader = {.functions = &profile->functions, .is_detailed = settings.call_paths},
    };
    if (!settings.is_observed || settings.call_paths) {
        sampler->glimpses = pemalloc(sizeof *sampler->glimpses, true);
        glimpses_init(sampler->glimpses);
        if (interrupt_is_safe())
            sampler->interrupt = interrupt_flag();
        else if (!settings.is_observed)
            sampler->onlooker = onlooker_new((size_t)MAX_STACK_MB << 20);
    }
    sampler->reader.reads_copies = sampler->onlooker;
    if (!settings.is_observed)
        stack_reader_note_old_calls(&sampler->reader);
    int error = start_timer(sampler);
    if (error)
        deinit(sampler);
    return error;
}

const char *sampler_failure(int error)
{
    ZEND_TLS char text[128];
    snprintf(text, sizeof text, "the timer's thread did not start: %s", strerror(error));
    return text;
}

void sampler_after_fork(struct sampler *sampler)
{
    timer_after_fork(&sampler->timer);
    if (!sampler->has_ended)
        ask_for_sample(sampler);
}

static void end_sampling(struct sampler *sampler)
{
    timer_stop(&sampler->timer);
    sampler->has_ended = true;
    sampler->profile->duration_ns = clock_ns(CLOCK_MONOTONIC) - sampler->start_ns;
}

static struct edge *count_samples(struct edge_table *table, uint64_t caller, uint64_t callee,
                                  int64_t samples, int64_t interval_ns)
{
    struct edge *edge = edge_get(table, caller, callee);
    edge->calls += samples;
    edge->total.wall += samples * interval_ns;
    edge_assign_rank(table, edge);
    return edge;
}

static void add_to_timeline(struct profile *profile, const struct edge *path, int64_t samples)
{
    size_t count;
    struct repeated_sample *timeline = profile_timeline(profile, &count);
    struct repeated_sample repeated = {path, samples};
    if (count > 0 && timeline[count - 1].path == path)
        timeline[count - 1].count += samples;
    else
        buffer_append(&profile->timeline, &repeated, sizeof repeated);
}

/* Counts the stack that has just been read. */
static void record(struct sampler *sampler, int64_t samples)
{
    struct profile *profile = sampler->profile;
    const struct stack_entry *stack = (const struct stack_entry *)sampler->reader.entries.bytes;
    size_t depth = sampler->reader.entries.length / sizeof *stack;
    size_t paths_before = profile->paths.count, text_size = 0;
    uint64_t caller = 0;
    const struct edge *path = NULL;
    for (size_t i = (size_t)MIN((int64_t)depth, sampler->settings.max_depth); i-- > 0;) {
        const struct function *function = &profile->functions.items[stack[i].function];
        uint64_t vertex = vertex_make(function->name_id, stack[i].recursion);
        count_samples(&profile->edges, caller, vertex, samples, profile->interval_ns);
        path = count_samples(
            &profile->paths, (uintptr_t)path,
            sampler->settings.call_paths ? location_make(stack[i].function, stack[i].line) : vertex,
            samples, profile->interval_ns);
        caller = vertex;
        text_size += ZSTR_LEN(function->name) + sizeof NAME_SEPARATOR;
    }
    if (profile->paths.count > paths_before && !sampler->settings.call_paths)
        sampler->text_size += text_size;
    add_to_timeline(profile, path, samples);
    sampler->taken += samples;
}

static void end_for_size(struct sampler *sampler)
{
    end_sampling(sampler);
    log_line("sampling stopped at the limit of %d MB of distinct stacks; call "
             "xhprof_sample_disable() sooner, or %s",
             MAX_STACK_MB,
             sampler->onlooker ? "raise xhprof.sampling_interval" : "lower xhprof.sampling_depth");
}

static void enforce_limits(struct sampler *sampler)
{
    size_t size = sampler->text_size + sampler->profile->paths.count * sizeof(struct edge);
    if (sampler->taken >= sampler->settings.max_samples) {
        end_sampling(sampler);
        log_line("sampling stopped at the limit of %" PRId64 " samples; call "
                 "xhprof_sample_disable() sooner, or raise xhprof.sampling_limit",
                 sampler->taken);
    } else if (size > (size_t)MAX_STACK_MB << 20) {
        end_for_size(sampler);
    }
}

/* Gives all ticks up to `last_tick` to one stack. `glimpse` may be NULL. */
static void take_until(struct sampler *sampler, int64_t last_tick, struct checkpoint at,
                       const struct glimpse *glimpse)
{
    int64_t samples = MIN(last_tick, sampler->settings.max_samples) - sampler->taken;
    if (samples <= 0 || sampler->has_ended)
        return;
    if (sampler->settings.is_observed)
        stack_read_unchanged(&sampler->reader, at, sampler->outermost, glimpse);
    else
        stack_read_glimpsed(&sampler->reader, at, glimpse);
    record(sampler, samples);
    enforce_limits(sampler);
}

static void take_copied(struct sampler *sampler, struct checkpoint at)
{
    bool was_full;
    timer_hold(&sampler->timer);
    struct stack_copy *copy = onlooker_collect(sampler->onlooker, &was_full);
    timer_release(&sampler->timer);
    for (struct stack_copy *next; copy; copy = next) {
        int64_t samples = MIN(copy->last_tick, sampler->settings.max_samples) - sampler->taken;
        if (samples > 0 && !sampler->has_ended) {
            stack_read_copied(&sampler->reader, at, sampler->onlooker, copy);
            record(sampler, samples);
            enforce_limits(sampler);
        }
        next = copy->next;
        free(copy);
    }
    if (was_full && !sampler->has_ended)
        end_for_size(sampler);
}

static void take_glimpsed(struct sampler *sampler, struct checkpoint at)
{
    if (sampler->onlooker) {
        take_copied(sampler, at);
        return;
    }
    if (!sampler->settings.is_observed && !interrupt_is_safe() && !sampler->has_ended) {
        end_sampling(sampler);
        log_line("sampling stopped: the JIT was turned on during the run");
    }
    struct glimpse glimpse = {0};
    while (sampler->glimpses && glimpses_remove(sampler->glimpses, &glimpse))
        take_until(sampler, glimpse.last_tick, at, &glimpse);
    /* The timer may be late. No checkpoint has come since its last glimpse, so that still holds. */
    if (glimpse.last_tick > 0)
        take_until(sampler, ticks_so_far(sampler), at, &glimpse);
}

void sampler_take(struct sampler *sampler, const zend_execute_data *frame, uint32_t leaf)
{
    struct checkpoint at = {frame, leaf};
    timer_acknowledge(&sampler->timer);
    take_glimpsed(sampler, at);
    if (sampler->settings.is_observed)
        take_until(sampler, ticks_so_far(sampler), at, NULL);
    /* Only a forked child is still sampling without a timer thread. It gets a new one here. */
    if (sampler->has_ended || sampler->timer.has_thread)
        return;
    int error = start_timer(sampler);
    if (error) {
        end_sampling(sampler);
        log_line("sampling stopped after a fork: cannot start a thread: %s", strerror(error));
    }
}

void sampler_begin_collecting(struct sampler *sampler, const struct collection *collection)
{
    sampler_poll(sampler, collection->caller);
    if (!sampler->reader.collection)
        sampler->reader.collection = collection;
}

void sampler_end_collecting(struct sampler *sampler, const struct collection *collection)
{
    sampler_poll(sampler, collection->caller);
    if (sampler->reader.collection == collection)
        sampler->reader.collection = NULL;
}

void sampler_stop(struct sampler *sampler, const zend_execute_data *frame)
{
    struct checkpoint at = {frame, FUNCTION_SKIPPED};
    /* Naming the copies takes time, in which no more samples are due. */
    int64_t last_tick = ticks_so_far(sampler);
    take_glimpsed(sampler, at);
    take_until(sampler, last_tick, at, NULL);
    if (!sampler->has_ended)
        end_sampling(sampler);
    deinit(sampler);

    /* main() was called once and its time is known, even if no sample was taken. */
    struct profile *profile = sampler->profile;
    struct edge *root = count_samples(&profile->edges, 0, vertex_make(FUNCTION_ROOT, 0), 0, 0);
    root->calls = 1;
    root->total.wall = MAX(root->total.wall, profile->duration_ns);
}

static zend_string *describe_path(const struct profile *profile, const struct edge *path)
{
    struct buffer vertices = {0}, text = {0};
    for (; path; path = path_parent(path))
        buffer_append(&vertices, &path->callee, sizeof path->callee);
    for (size_t i = vertices.length / sizeof path->callee; i-- > 0;) {
        profile_append_vertex(profile, ((const uint64_t *)vertices.bytes)[i], &text);
        if (i > 0)
            buffer_append_text(&text, NAME_SEPARATOR);
    }
    zend_string *string = zend_string_init_fast(text.bytes, text.length);
    buffer_deinit(&vertices);
    buffer_deinit(&text);
    return string;
}

void sampler_to_array(const struct sampler *sampler, zval *array)
{
    const struct profile *profile = sampler->profile;
    size_t count;
    const struct repeated_sample *samples = profile_timeline(profile, &count);
    int64_t time_us = first_sample_since_1970(profile) / NS_PER_US;
    /* Equal stacks share one string. */
    zend_string **texts = ecalloc(profile->paths.count + 1, sizeof *texts);
    array_init_size(array, (uint32_t)sampler->taken);
    for (size_t i = 0; i < count; i++) {
        zend_string **text = &texts[samples[i].path->rank];
        if (!*text)
            *text = describe_path(profile, samples[i].path);
        for (int64_t n = 0; n < samples[i].count; n++, time_us += sampler->settings.interval_us) {
            char key[32];
            snprintf(key, sizeof key, "%" PRId64 ".%06d", time_us / US_PER_S,
                     (int)(time_us % US_PER_S));
            add_assoc_str(array, key, zend_string_copy(*text));
        }
    }
    for (size_t rank = 1; rank <= profile->paths.count; rank++) {
        if (texts[rank])
            zend_string_release(texts[rank]);
    }
    efree(texts);
}
