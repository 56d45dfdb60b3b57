#include "record/collector.h"

#include "base/clock.h"
#include "record/idle.h"

/* Memory must follow neither of these, which can be without number: paths and thread names, which
 * may hold ids; processes; and the orders in which a recursive function passes its own calls. */
enum {
    MOST_LABEL_VALUES = 2000,
    MOST_BRIEF_PROCESSES = 1000,
    MOST_PROCESSES = 5000,
    MOST_LABEL_SETS = 50 * 1000,
    MOST_NODES_WITH_ALL_LINES = 30 * 1000,
};

/* A longer hole in the sampling stays a hole in the time log. */
#define BRIDGED_NS (50 * NS_PER_MS)
enum { MOST_BRIDGED_PERIODS = 5 };

enum { LONGEST_URI = 256 }; /* in the time log */

#define OTHER STR("(other)")

enum { WAITING_PROCESSES = 1024 };

struct waiting_process {
    pid_t pid;
    int64_t first_seen_ns;
};

static void start_profile(struct collector *collector)
{
    profile_init(&collector->profile, PROFILE_TREE);
    profile_add_metric(&collector->profile, METRIC_SAMPLES, UNIT_COUNT);
}

void collector_init(struct collector *collector, bool per_thread, struct line_finder *lines)
{
    *collector = (struct collector){.per_thread = per_thread, .locator.lines = lines};
    start_profile(collector);
}

/* Releases all but the profile. */
static void forget(struct collector *collector)
{
    locator_deinit(&collector->locator);
    vector_deinit(&collector->last_stacks);
    string_table_deinit(&collector->label_values);
    string_table_deinit(&collector->pids);
    free(collector->waiting);
    buffer_deinit(&collector->scratch);
}

void collector_deinit(struct collector *collector)
{
    profile_deinit(&collector->profile);
    forget(collector);
}

void collector_take(struct collector *collector, struct profile *profile)
{
    *profile = collector->profile;
    forget(collector);
    collector_init(collector, collector->per_thread, collector->locator.lines);
}

static uint32_t descend(struct collector *collector, uint32_t node, struct str name)
{
    return profile_node(&collector->profile, node, profile_function(&collector->profile, name));
}

/* In a large tree, a call that is on the stack already loses its line. The share of each line stays
 * exact, as a stack counts only once towards it. */
static uint32_t without_repeat(struct collector *collector, uint32_t location)
{
    struct profile *profile = &collector->profile;
    while (collector->last_stacks.count <= location)
        vector_push(&collector->last_stacks, 0);
    if (collector->last_stacks.items[location] != collector->stacks) {
        collector->last_stacks.items[location] = collector->stacks;
        return location;
    }
    return profile_bare_location(profile, profile->locations.items[location].function);
}

static uint32_t add_frames(struct collector *collector, uint32_t node, pid_t tid,
                           const struct thread_stack *stack)
{
    if (stack->cut_reason) {
        collector->scratch.size = 0;
        buffer_printf(&collector->scratch, "[truncated: %s]", stack->cut_reason);
        node = descend(collector, node, buffer_str(&collector->scratch));
    } else if (stack->frames.count == 0) {
        bool idle = stack->php.state == PHP_IDLE;
        node = descend(collector, node, idle ? STR("[idle]") : STR("[no PHP code]"));
    }
    struct profile *profile = &collector->profile;
    bool is_large = profile->nodes.count > MOST_NODES_WITH_ALL_LINES;
    collector->stacks++;
    for (size_t i = stack->frames.count; i-- > 0;) {
        uint32_t location =
            locator_find(&collector->locator, profile, tid, stack, &stack->frames.items[i]);
        if (is_large && i > 0)
            location = without_repeat(collector, location);
        node = profile_node_at(profile, node, location);
    }
    return node;
}

static struct str bounded_value(struct collector *collector, struct str value)
{
    struct string_table *values = &collector->label_values;
    if (string_table_find(values, value) != NO_ID)
        return value;
    if (values->strings.count < MOST_LABEL_VALUES)
        return string_table_keep(values, value);
    profile_add_note(&collector->profile, STR("too many different paths or thread names: the later "
                                              "ones are labelled (other)"));
    return OTHER;
}

static bool has_lived_a_second(struct collector *collector, pid_t pid)
{
    if (!collector->waiting)
        collector->waiting = xcalloc(WAITING_PROCESSES, sizeof *collector->waiting);
    struct waiting_process *waiting = &collector->waiting[pid % WAITING_PROCESSES];
    if (waiting->pid != pid)
        *waiting = (struct waiting_process){pid, monotonic_ns()};
    return monotonic_ns() - waiting->first_seen_ns >= NS_PER_SECOND;
}

/* Short-lived children must not use up the labels that a later worker needs. */
static struct str bounded_pid(struct collector *collector, pid_t pid, struct str text)
{
    size_t count = collector->pids.strings.count;
    if (collector->profile.label_sets.count < MOST_LABEL_SETS) {
        if (string_table_find(&collector->pids, text) != NO_ID)
            return text;
        if (count < MOST_BRIEF_PROCESSES ||
            (count < MOST_PROCESSES && has_lived_a_second(collector, pid)))
            return string_table_keep(&collector->pids, text);
    }
    profile_add_note(&collector->profile,
                     STR("too many processes: some later ones are labelled pid=(other)"));
    return OTHER;
}

/* It ends at `end`. This is several times faster than snprintf. */
static struct str id_text(pid_t id, char *end)
{
    char *start = end;
    do
        *--start = (char)('0' + id % 10);
    while (id /= 10);
    return (struct str){start, (size_t)(end - start)};
}

static uint32_t add_labels(struct collector *collector, const struct thread_stack *stack,
                           const struct probe *thread, struct str thread_name)
{
    struct label labels[5];
    size_t count = 0;
    labels[count++] = (struct label){STR("thread"), bounded_value(collector, thread_name)};
    const struct php_stack *php = &stack->php;
    if (php->state == PHP_RUNNING && php->request.path.size)
        labels[count++] = (struct label){STR("path"), bounded_value(collector, php->request.path)};
    if (thread_stack_is_idle(stack))
        labels[count++] = (struct label){LABEL_IDLE, STR("true")};
    char pid_room[16], tid_room[16];
    struct str pid = id_text(thread->pid, pid_room + sizeof pid_room);
    if (collector->per_thread)
        labels[count++] =
            (struct label){STR("tid"), id_text(thread->tid, tid_room + sizeof tid_room)};
    else
        pid = bounded_pid(collector, thread->pid, pid);
    labels[count++] = (struct label){STR("pid"), pid};
    return profile_label_set(&collector->profile, labels, count);
}

struct sample collector_classify(struct collector *collector, const struct thread_stack *stack,
                                 const struct probe *thread, struct str thread_name)
{
    uint32_t root = NO_ID;
    if (collector->per_thread) {
        collector->scratch.size = 0;
        buffer_printf(&collector->scratch, "[thread %d %.*s]", thread->tid, STR_ARG(thread_name));
        root = descend(collector, root, buffer_str(&collector->scratch));
    }
    return (struct sample){.node = add_frames(collector, root, thread->tid, stack),
                           .label_set = add_labels(collector, stack, thread, thread_name),
                           .state = stack->running ? RUN_STATE_RUNNING : RUN_STATE_WAITING};
}

void collector_count(struct collector *collector, struct sample sample)
{
    profile_add_sample(&collector->profile, sample, &(int64_t){1});
}

static uint32_t find_request(struct time_log *log, uint32_t thread, const struct php_stack *php)
{
    const struct time_run *last = time_log_last_run(log, thread);
    if (php->state == PHP_UNREADABLE && last)
        return last->request;
    if (php->state != PHP_RUNNING || php->request.method.size == 0 || log->is_full)
        return NO_REQUEST;
    struct time_request request = {php->request.method, str_take(php->request.uri, LONGEST_URI),
                                   php->request.start_ns};
    const struct time_request *known = last ? time_log_request(log, last->request) : NULL;
    if (known && known->start_ns == request.start_ns && str_equal(known->uri, request.uri))
        return last->request;
    return time_log_add_request(log, &request);
}

struct time_run collector_log(struct collector *collector, struct sample sample,
                              const struct thread_stack *stack, const struct probe *thread,
                              struct str thread_name)
{
    struct profile *profile = &collector->profile;
    struct time_log *log = &profile->log;
    struct time_run run = {.start_ns = stack->time_ns - collector->start_ns,
                           .length_ns = collector->period_ns,
                           .sample = profile_sample_row(profile, sample),
                           .count = 1};
    profile_add_to_row(profile, run.sample, &(int64_t){1});
    if (log->is_full)
        return run;
    run.thread = time_log_thread(log, thread->pid, thread->tid, thread_name);
    run.request = find_request(log, run.thread, &stack->php);
    /* One long wait is a stall, and many short ones may not be. Idle waits needn't be told apart.
     */
    run.entered = !stack->running &&
                  !label_set_value(&profile->label_sets.items[sample.label_set], LABEL_IDLE).size;
    time_log_add_sampled(log, run);
    if (stack->php.memory.used)
        time_log_add_sampled_memory(
            log, (struct time_memory){run.start_ns, stack->php.memory.used, run.thread});
    return run;
}

void collector_repeat(struct collector *collector, struct time_run last, int64_t time_ns)
{
    struct time_log *log = &collector->profile.log;
    profile_add_to_row(&collector->profile, last.sample, &(int64_t){1});
    last.start_ns = time_ns - collector->start_ns;
    last.length_ns = collector->period_ns;
    last.request = time_log_last_run(log, last.thread)->request;
    last.entered = 0;
    time_log_hold(log, last.thread, last.start_ns, INT64_MAX);
    time_log_add_sampled(log, last);
}

bool collector_bridge(struct collector *collector, struct time_run last, int64_t time_ns)
{
    struct time_log *log = &collector->profile.log;
    int64_t most_ns = MOST_BRIDGED_PERIODS * collector->period_ns;
    time_ns -= collector->start_ns;
    time_log_hold(log, last.thread, time_ns, most_ns > BRIDGED_NS ? most_ns : BRIDGED_NS);
    return log->is_full || time_run_end(time_log_last_run(log, last.thread)) >= time_ns;
}

void collector_hold(struct collector *collector, struct time_run last, int64_t time_ns)
{
    time_log_hold(&collector->profile.log, last.thread, time_ns - collector->start_ns, INT64_MAX);
}
