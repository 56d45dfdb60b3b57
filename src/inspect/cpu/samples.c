#include "inspect/cpu/samples.h"

#include <errno.h>
#include <sys/sysinfo.h>

#include "inspect/cpu/code_history.h"
#include "process/task.h"

enum {
    /* Each sample takes 64 KiB of a ring, which is locked in memory. */
    SMALL_RING = 256 << 10,
    ROOMY_RING = 1 << 20,
    FEW_THREADS = 8, /* each gets a roomy one */
    LARGEST_CPU_RING = 8 << 20,
    ALL_CPU_RINGS = 64 << 20,

    /* The timer can't be jittered. It runs a little fast instead, which makes it drift through
     * work that has the asked period, and one sample in this many is left out to make up for it. */
    SURPLUS_EVERY = 38,
    MOST_SILENT_PERIODS = 16,
    MOST_REMEMBERED_NAMES = 1 << 16,
};

/* It may also be that of a CPU. */
struct thread_buffer {
    struct perf_event event;
    bool has_samples, has_code_records;
    bool is_released, was_read_since;
    uint64_t samples_seen;
    uint64_t samples_at_check, run_ns_at_sample;
};

struct cpu_samples {
    struct inspector *inspector;
    int64_t period_ns;
    bool watches_cpus, misses_kernel;
    VECTOR(struct thread_buffer *) buffers;
    VECTOR(struct thread_buffer *) unread; /* those with records left in this round */

    struct code_history code;
    struct string_table names;
    struct id_map name_ids; /* by tid */

    struct thread_buffer *current; /* its oldest record is the sample that was found last */
    struct perf_record record;
    struct perf_details details;
};

static int add_buffer(struct cpu_samples *samples, struct perf_request request)
{
    struct thread_buffer buffer = {.has_samples = request.period_ns,
                                   .has_code_records = request.reports_code};
    request.period_ns -= request.period_ns / SURPLUS_EVERY;
    request.kernel_frames = samples->inspector->options.kernel_frames;
    int code = perf_event_open(&request, &buffer.event);
    while (code == ENOMEM && request.ring_size > SMALL_RING) {
        request.ring_size /= 2;
        code = perf_event_open(&request, &buffer.event);
    }
    if (code)
        return code;
    samples->misses_kernel |= buffer.has_samples && !buffer.event.sees_kernel;
    vector_push(&samples->buffers, xmalloc(sizeof buffer));
    **vector_last(&samples->buffers) = buffer;
    return 0;
}

static void buffer_free(struct thread_buffer *buffer)
{
    perf_event_close(&buffer->event);
    free(buffer);
}

static void close_buffers(struct cpu_samples *samples)
{
    vector_each (buffer, &samples->buffers)
        buffer_free(*buffer);
    samples->buffers.count = 0;
}

/* Records of code have rings of their own, so that a flood of samples can't push them out. */
static bool watch_cpus(struct cpu_samples *samples)
{
    int cpus = get_nprocs_conf();
    size_t ring_size = LARGEST_CPU_RING;
    while (ring_size > ROOMY_RING && ring_size * (size_t)cpus > ALL_CPU_RINGS)
        ring_size /= 2;
    for (int cpu = 0; cpu < cpus; cpu++) {
        int code = add_buffer(
            samples,
            (struct perf_request){.cpu = cpu, .ring_size = ROOMY_RING, .reports_code = true});
        if (!code)
            code = add_buffer(samples, (struct perf_request){.cpu = cpu,
                                                             .period_ns = samples->period_ns,
                                                             .ring_size = ring_size,
                                                             .frame_chain = true});
        if (code && code != ENODEV) { /* which an offline CPU gives */
            close_buffers(samples);
            return false;
        }
    }
    return samples->buffers.count > 0;
}

struct cpu_samples *cpu_samples_new(struct inspector *inspector, int64_t period_ns,
                                    bool sees_children)
{
    struct cpu_samples *samples = xmalloc(sizeof *samples);
    *samples = (struct cpu_samples){
        .inspector = inspector, .period_ns = period_ns, .code.modules = inspector->modules};
    samples->watches_cpus = sees_children && watch_cpus(samples);
    return samples;
}

static void forget_names(struct cpu_samples *samples)
{
    string_table_deinit(&samples->names);
    id_map_deinit(&samples->name_ids);
    samples->names = (struct string_table){0};
}

void cpu_samples_free(struct cpu_samples *samples)
{
    if (!samples)
        return;
    close_buffers(samples);
    vector_deinit(&samples->buffers);
    vector_deinit(&samples->unread);
    code_history_deinit(&samples->code);
    forget_names(samples);
    buffer_deinit(&samples->details.storage);
    free(samples);
}

void cpu_samples_follow(struct cpu_samples *samples, const struct process *process)
{
    if (samples->watches_cpus && !code_history_follows(&samples->code, process->pid))
        code_history_resync(&samples->code, process->pid, process->memory.tid);
}

int cpu_samples_watch(struct cpu_samples *samples, const struct process *process,
                      const struct thread *thread, struct thread_buffer **buffer)
{
    if (samples->watches_cpus)
        return 0;
    int code = add_buffer(
        samples, (struct perf_request){
                     .tid = thread->probe.tid,
                     .period_ns = samples->period_ns,
                     .ring_size = process->threads.count <= FEW_THREADS ? ROOMY_RING : SMALL_RING,
                     .frame_chain = address_space_runs_go(process->space),
                     .reports_code = true,
                 });
    if (code)
        return code;
    *buffer = *vector_last(&samples->buffers);
    (*buffer)->samples_at_check = UINT64_MAX;
    /* Until now, nothing told what this thread mapped, or what it was called. */
    code_history_resync(&samples->code, process->pid, thread->probe.tid);
    id_map_set(&samples->name_ids, (uint64_t)thread->probe.tid,
               string_table_intern(&samples->names, STR("")));
    return 0;
}

void cpu_samples_release(struct thread_buffer *buffer)
{
    if (buffer)
        buffer->is_released = true;
}

bool cpu_samples_is_silent(const struct cpu_samples *samples, struct thread_buffer *buffer,
                           uint64_t run_ns)
{
    if (buffer->samples_at_check != buffer->samples_seen)
        buffer->run_ns_at_sample = run_ns;
    buffer->samples_at_check = buffer->samples_seen;
    return run_ns - buffer->run_ns_at_sample > MOST_SILENT_PERIODS * (uint64_t)samples->period_ns;
}

bool cpu_samples_miss_kernel(const struct cpu_samples *samples)
{
    return samples->misses_kernel;
}

/* Names. */

static struct str set_name(struct cpu_samples *samples, pid_t tid, struct str name)
{
    uint32_t id = string_table_intern(&samples->names, name);
    id_map_set(&samples->name_ids, (uint64_t)tid, id);
    return samples->names.strings.items[id];
}

static struct str name_of(struct cpu_samples *samples, pid_t pid, pid_t tid)
{
    uint32_t id = id_map_get(&samples->name_ids, (uint64_t)tid);
    if (id != NO_ID && samples->names.strings.items[id].size)
        return samples->names.strings.items[id];
    struct task_stat stat;
    return task_read_stat(pid, tid, &stat) ? set_name(samples, tid, str_of(stat.name)) : STR("");
}

/* Records. */

static void apply_fork(struct cpu_samples *samples)
{
    const struct perf_record *child = &samples->record;
    const struct perf_details *details = &samples->details;
    /* A thread's own event says nothing of what its children go on to do. */
    if (!samples->watches_cpus)
        return;
    if (child->pid == child->tid)
        code_history_fork(&samples->code, details->parent_pid, child->pid, child->time_ns);
    if (code_history_follows(&samples->code, child->pid))
        set_name(samples, child->tid, name_of(samples, details->parent_pid, details->parent_tid));
}

static void apply_record(struct cpu_samples *samples, const struct thread_buffer *buffer,
                         uint64_t *lost)
{
    const struct perf_record *record = &samples->record;
    perf_event_read_details(&buffer->event, &samples->details);
    if (record->kind == PERF_FORK)
        apply_fork(samples);
    if (record->kind == PERF_MAPPING)
        code_history_map(&samples->code, record->pid, &samples->details.mapping, record->time_ns);
    if (record->kind == PERF_EXEC)
        code_history_exec(&samples->code, record->pid, record->time_ns);
    if ((record->kind == PERF_EXEC || record->kind == PERF_RENAME) &&
        code_history_follows(&samples->code, record->pid))
        set_name(samples, record->tid, samples->details.text);
    if (record->kind == PERF_LOST && buffer->has_code_records)
        code_history_resync_all(&samples->code);
    /* Those of a CPU may be any process's. */
    if (record->kind == PERF_LOST && !samples->watches_cpus)
        *lost += samples->details.lost;
}

/* The buffer whose record is the oldest, which is left in `samples->record`; NULL if none is left.
 */
static struct thread_buffer *find_oldest(struct cpu_samples *samples, int64_t until_ns)
{
    struct thread_buffer *oldest = NULL;
    size_t kept = 0;
    vector_each (buffer, &samples->unread) {
        struct perf_record record;
        if (!perf_event_peek(&(*buffer)->event, &record) || record.time_ns > until_ns)
            continue;
        samples->unread.items[kept++] = *buffer;
        if (!oldest || record.time_ns < samples->record.time_ns) {
            oldest = *buffer;
            samples->record = record;
        }
    }
    samples->unread.count = kept;
    return oldest;
}

bool cpu_samples_next(struct cpu_samples *samples, int64_t until_ns, struct cpu_sample *sample,
                      uint64_t *lost)
{
    if (samples->current) {
        perf_event_advance(&samples->current->event);
    } else {
        vector_each (buffer, &samples->buffers)
            vector_push(&samples->unread, *buffer);
    }
    const struct perf_record *record = &samples->record;
    for (struct thread_buffer *buffer; (samples->current = buffer = find_oldest(samples, until_ns));
         perf_event_advance(&buffer->event)) {
        if (record->kind != PERF_SAMPLE) {
            apply_record(samples, buffer, lost);
        } else if (++buffer->samples_seen % SURPLUS_EVERY &&
                   code_history_follows(&samples->code, record->pid)) {
            *sample = (struct cpu_sample){record->pid, record->tid, record->time_ns,
                                          name_of(samples, record->pid, record->tid)};
            return true;
        }
    }
    return false;
}

bool cpu_samples_take_stack(struct cpu_samples *samples, struct thread_stack *stack)
{
    struct inspector *inspector = samples->inspector;
    struct snapshot *snapshot = &inspector->snapshot;
    const struct perf_record *record = &samples->record;
    thread_stack_reset(stack,
                       code_history_at(&samples->code, record->pid, record->tid, record->time_ns));
    stack->running = true;
    stack->time_ns = record->time_ns;
    if (!perf_event_read_sample(&samples->current->event, snapshot) || !snapshot->windows[0].size) {
        thread_stack_without_memory(stack, snapshot, &inspector->kernel);
        return true;
    }

    thread_stack_unwind_snapshot(stack, snapshot, &inspector->kernel);
    bool goes_on = stack->native.end == UNWIND_NEEDS_MEMORY;
    if (goes_on)
        stack->cut_reason = "beyond what perf events copy";
    thread_stack_cut_at_unloaded_code(
        stack, code_history_count_certain(&samples->code, record->pid, &stack->native));
    return !goes_on || stack->native.end_address - snapshot->call.sp < snapshot->depth;
}

void cpu_samples_maintain(struct cpu_samples *samples)
{
    size_t kept = 0;
    vector_each (buffer, &samples->buffers) {
        struct perf_record record;
        /* One that is still being filled belongs to a thread that is sampled in another way now. */
        if ((*buffer)->is_released &&
            ((*buffer)->was_read_since || !perf_event_peek(&(*buffer)->event, &record))) {
            buffer_free(*buffer);
            continue;
        }
        (*buffer)->was_read_since = (*buffer)->is_released;
        samples->buffers.items[kept++] = *buffer;
    }
    samples->buffers.count = kept;
    code_history_maintain(&samples->code);
    if (samples->name_ids.count > MOST_REMEMBERED_NAMES ||
        samples->names.strings.count > MOST_REMEMBERED_NAMES)
        forget_names(samples);
}
