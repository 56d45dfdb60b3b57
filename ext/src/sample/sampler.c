#include "sample/sampler.h"

#include "base/log.h"

#include <zend_generators.h>

/* The limit on the memory of all distinct stacks, as paths and as strings. It is low enough for the
 * result to fit in a usual memory_limit. */
#define MAX_STACK_MB 48

/* Consecutive samples that have the same stack. */
struct repeated_sample {
    const struct edge *path;
    int64_t count;
};

static int start_timer(struct sampler *sampler)
{
    int64_t interval_ns = sampler->profile->interval_ns;
    return timer_start(&sampler->timer, sampler->first_ns + sampler->taken * interval_ns,
                       interval_ns);
}

/* Samples are due at whole multiples of the interval, counted from 1970. */
static int64_t first_sample_since_1970(const struct profile *profile)
{
    return (profile->start_ns / profile->interval_ns + 1) * profile->interval_ns;
}

int sampler_start(struct sampler *sampler, struct profile *profile, struct sampling settings)
{
    profile->interval_ns = settings.interval_us * NS_PER_US;
    profile->start_ns = clock_ns(CLOCK_REALTIME);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    *sampler = (struct sampler){
        .profile = profile,
        .settings = settings,
        .start_ns = now_ns,
        .first_ns = now_ns + first_sample_since_1970(profile) - profile->start_ns,
    };
    return start_timer(sampler);
}

static void end_sampling(struct sampler *sampler)
{
    timer_stop(&sampler->timer);
    sampler->has_ended = true;
    sampler->profile->duration_ns = clock_ns(CLOCK_MONOTONIC) - sampler->start_ns;
}

static void push_function(struct sampler *sampler, uint32_t function)
{
    uint64_t vertex = vertex_make(function, 0);
    if (function != FUNCTION_SKIPPED)
        buffer_append(&sampler->stack, &vertex, sizeof vertex);
}

/* Sets the depth of recursion of each vertex in the stack, from index `start` to the end. */
static void set_recursion_depths(struct sampler *sampler, size_t start)
{
    struct function *functions = sampler->profile->functions.items;
    uint64_t *stack = (uint64_t *)sampler->stack.bytes;
    size_t end = sampler->stack.length / sizeof *stack;
    for (size_t i = end; i-- > start;) {
        uint32_t function = vertex_function(stack[i]);
        stack[i] = vertex_make(function, functions[function].depth++);
    }
    for (size_t i = start; i < end; i++)
        functions[vertex_function(stack[i])].depth = 0;
}

static bool is_bottom_of_fiber(const zend_execute_data *frame)
{
    return frame->func->type == ZEND_INTERNAL_FUNCTION && !frame->func->common.function_name;
}

/* Fills sampler->stack with vertices, leaf first, and returns their number. */
static size_t read_stack(struct sampler *sampler, const zend_execute_data *frame, uint32_t leaf)
{
    struct function_table *functions = &sampler->profile->functions;
    size_t fiber_start = 0;
    sampler->stack.length = 0;
    push_function(sampler, leaf);
    const struct collection *collection = sampler->collection;
    for (; frame && sampler->outermost; frame = frame->prev_execute_data) {
        uint32_t id;
        if (collection && collection->caller == frame) {
            push_function(sampler, function_id_of_name(functions, NAME_COLLECTOR, ""));
            collection = NULL;
        }
        frame = zend_generator_check_placeholder_frame((zend_execute_data *)frame);
        if (!frame->func)
            continue;
        if (is_bottom_of_fiber(frame)) {
            set_recursion_depths(sampler, fiber_start);
            fiber_start = sampler->stack.length / sizeof(uint64_t);
        } else if (frame_is_call(frame)) {
            if (!function_id_is_cached(functions, slot_of(&functions->slots, frame), &id))
                id = function_resolve(functions, frame);
            push_function(sampler, id);
        }
        if (frame == sampler->outermost)
            break;
    }
    if (collection)
        push_function(sampler, function_id_of_name(functions, NAME_COLLECTOR, ""));
    push_function(sampler, FUNCTION_ROOT);
    set_recursion_depths(sampler, fiber_start);
    return sampler->stack.length / sizeof(uint64_t);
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

static void record(struct sampler *sampler, size_t depth, int64_t samples)
{
    struct profile *profile = sampler->profile;
    const uint64_t *stack = (const uint64_t *)sampler->stack.bytes;
    size_t paths_before = profile->paths.count, text_size = 0;
    uint64_t caller = 0;
    struct repeated_sample repeated = {.count = samples};
    for (size_t i = (size_t)MIN((int64_t)depth, sampler->settings.max_depth); i-- > 0;) {
        count_samples(&profile->edges, caller, stack[i], samples, profile->interval_ns);
        repeated.path = count_samples(&profile->paths, (uintptr_t)repeated.path, stack[i], samples,
                                      profile->interval_ns);
        caller = stack[i];
        text_size += ZSTR_LEN(profile->functions.items[vertex_function(caller)].name) +
                     sizeof NAME_SEPARATOR;
    }
    if (profile->paths.count > paths_before)
        sampler->text_size += text_size;
    buffer_append(&sampler->samples, &repeated, sizeof repeated);
    sampler->taken += samples;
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
        end_sampling(sampler);
        log_line("sampling stopped at the limit of %d MB of distinct stacks; call "
                 "xhprof_sample_disable() sooner, or lower xhprof.sampling_depth",
                 MAX_STACK_MB);
    }
}

static void take_due(struct sampler *sampler, const zend_execute_data *frame, uint32_t leaf)
{
    int64_t since_first_ns = clock_ns(CLOCK_MONOTONIC) - sampler->first_ns;
    int64_t passed = since_first_ns < 0 ? 0 : since_first_ns / sampler->profile->interval_ns + 1;
    int64_t samples = MIN(passed, sampler->settings.max_samples) - sampler->taken;
    if (samples > 0) {
        record(sampler, read_stack(sampler, frame, leaf), samples);
        enforce_limits(sampler);
    }
}

void sampler_take(struct sampler *sampler, const zend_execute_data *frame, uint32_t leaf)
{
    timer_acknowledge(&sampler->timer);
    take_due(sampler, frame, leaf);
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
    if (!sampler->collection)
        sampler->collection = collection;
}

void sampler_end_collecting(struct sampler *sampler, const struct collection *collection)
{
    sampler_poll(sampler, collection->caller);
    if (sampler->collection == collection)
        sampler->collection = NULL;
}

void sampler_stop(struct sampler *sampler, const zend_execute_data *frame)
{
    if (!sampler->has_ended)
        take_due(sampler, frame, FUNCTION_SKIPPED);
    if (!sampler->has_ended)
        end_sampling(sampler);

    /* main() was called once and its time is known, even if no sample was taken. */
    struct profile *profile = sampler->profile;
    struct edge *root = count_samples(&profile->edges, 0, vertex_make(FUNCTION_ROOT, 0), 0, 0);
    root->calls = 1;
    root->total.wall = MAX(root->total.wall, profile->duration_ns);
}

void sampler_deinit(struct sampler *sampler)
{
    buffer_deinit(&sampler->samples);
    buffer_deinit(&sampler->stack);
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
    const struct repeated_sample *samples = (const struct repeated_sample *)sampler->samples.bytes;
    int64_t time_us = first_sample_since_1970(profile) / NS_PER_US;
    /* Equal stacks share one string. */
    zend_string **texts = ecalloc(profile->paths.count + 1, sizeof *texts);
    array_init_size(array, (uint32_t)sampler->taken);
    for (size_t i = 0; i < sampler->samples.length / sizeof *samples; i++) {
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
