#include "inspect/cpu/code_history.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/clock.h"
#include "inspect/current_frames.h"
#include "process/live_memory.h"

enum {
    FEWEST_TO_SWEEP = 64,
    HOLD_OFF_FACTOR = 50,  /* reading the maps takes at most this part of the time */
    MOST_ADDITIONS = 4096, /* before the paths of replaced mappings are freed */
};

/* A child shares this with its parent until either maps something. */
struct mapped_code {
    unsigned users;
    struct maps maps;
    unsigned additions;
    struct memory memory;
    struct live_memory live;
    struct address_space *space; /* NULL until a sample needs it */
    pid_t space_tid;             /* 0 if `space` is out of date */
};

struct followed_process {
    pid_t pid, tid;
    pid_t ancestor;           /* leads to the same files when the process has ended */
    struct mapped_code *code; /* NULL once another process has its id */
    bool was_gone;            /* at the last sweep */

    bool may_lack_records, needs_reading;
    struct maps_check check;
    struct maps reading; /* from /proc, to take effect when the records get to its time */
    int64_t reading_ns, next_reading_ns;
};

/* All processes have the same vDSO, so ours stands in for that of one that has ended. */
static size_t read_code(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct mapped_code *code = container_of(memory, struct mapped_code, memory);
    const struct mapping *mapping = count == 1 ? maps_find(&code->maps, spans->address) : NULL;
    if (!mapping || !str_equal(mapping->path, STR("[vdso]")))
        return code->live.memory.read(&code->live.memory, spans, count);
    struct live_memory own;
    live_memory_init(&own, getpid());
    uint64_t address = getauxval(AT_SYSINFO_EHDR) + (spans->address - mapping->start);
    return memory_read_some(&own.memory, address, spans->size, spans->bytes);
}

static struct mapped_code *code_new(void)
{
    struct mapped_code *code = xmalloc(sizeof *code);
    *code = (struct mapped_code){.users = 1, .memory = {read_code}};
    return code;
}

static void code_release(struct mapped_code *code)
{
    if (!code || --code->users > 0)
        return;
    address_space_free(code->space);
    maps_deinit(&code->maps);
    free(code);
}

/* The process's own mappings, ready to be changed. */
static struct maps *maps_to_change(struct followed_process *process)
{
    struct mapped_code *code = process->code;
    if (code->users > 1 || code->additions++ == MOST_ADDITIONS) {
        process->code = code_new();
        maps_copy(&code->maps, &process->code->maps);
        code_release(code);
    }
    process->code->space_tid = 0;
    return &process->code->maps;
}

static void process_deinit(struct followed_process *process)
{
    code_release(process->code);
    process->code = NULL;
    maps_check_deinit(&process->check);
    maps_deinit(&process->reading);
}

void code_history_deinit(struct code_history *history)
{
    vector_each (process, &history->processes)
        process_deinit(process);
    vector_deinit(&history->processes);
    id_map_deinit(&history->ids);
}

static struct followed_process *find(const struct code_history *history, pid_t pid)
{
    uint32_t id = id_map_get(&history->ids, (uint64_t)pid);
    return id != NO_ID && history->processes.items[id].code ? &history->processes.items[id] : NULL;
}

static struct followed_process *find_at(struct code_history *history, pid_t pid, int64_t time_ns)
{
    struct followed_process *process = find(history, pid);
    if (!process || !process->reading_ns ||
        (time_ns < process->reading_ns && process->code->maps.mappings.count))
        return process;
    struct maps *maps = maps_to_change(process);
    maps_deinit(maps);
    *maps = process->reading;
    process->reading = (struct maps){0};
    process->reading_ns = 0;
    process->may_lack_records = process->needs_reading;
    return process;
}

static struct followed_process *add(struct code_history *history, pid_t pid,
                                    struct mapped_code *code)
{
    id_map_set(&history->ids, (uint64_t)pid, (uint32_t)history->processes.count);
    vector_push(&history->processes,
                (struct followed_process){.pid = pid, .tid = pid, .ancestor = pid, .code = code});
    maps_check_init(&vector_last(&history->processes)->check);
    return vector_last(&history->processes);
}

bool code_history_follows(const struct code_history *history, pid_t pid)
{
    return find(history, pid);
}

void code_history_resync(struct code_history *history, pid_t pid, pid_t tid)
{
    struct followed_process *process = find(history, pid);
    if (!process)
        process = add(history, pid, code_new());
    process->tid = tid;
    process->may_lack_records = process->needs_reading = true;
}

void code_history_resync_all(struct code_history *history)
{
    vector_each (process, &history->processes)
        process->may_lack_records = process->needs_reading = true;
}

static void read_maps(struct followed_process *process)
{
    int64_t start_ns = monotonic_ns();
    if (start_ns < process->next_reading_ns)
        return;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct error *error = maps_read(process->tid, &process->reading);
    bool was_read = !error && process->reading.mappings.count;
    error_free(error);
    process->reading_ns = was_read ? start_ns : 0;
    process->needs_reading = !was_read && process->tid != process->pid;
    process->tid = was_read ? process->tid : process->pid;
    process->next_reading_ns =
        start_ns + HOLD_OFF_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

/* One that has ended is kept until the next sweep, as its last samples may still be unread. */
static void sweep(struct code_history *history)
{
    size_t kept = 0, alive = 0;
    id_map_deinit(&history->ids);
    vector_each (process, &history->processes) {
        if (process->was_gone || !process->code) {
            process_deinit(process);
            continue;
        }
        process->was_gone = kill(process->pid, 0) != 0 && errno == ESRCH;
        alive += !process->was_gone;
        id_map_set(&history->ids, (uint64_t)process->pid, (uint32_t)kept);
        history->processes.items[kept++] = *process;
    }
    history->processes.count = kept;
    history->sweep_at = kept + alive + FEWEST_TO_SWEEP;
}

void code_history_maintain(struct code_history *history)
{
    if (history->processes.count >= history->sweep_at)
        sweep(history);
    vector_each (process, &history->processes)
        if (process->needs_reading && process->code)
            read_maps(process);
}

void code_history_fork(struct code_history *history, pid_t parent, pid_t child, int64_t time_ns)
{
    struct followed_process *namesake = find(history, child);
    if (namesake)
        process_deinit(namesake);
    const struct followed_process *found = find_at(history, parent, time_ns);
    if (!found)
        return;
    const struct followed_process forker = *found;
    forker.code->users++;
    struct followed_process *process = add(history, child, forker.code);
    process->ancestor = forker.ancestor;
    process->may_lack_records = process->needs_reading = forker.may_lack_records;
}

void code_history_exec(struct code_history *history, pid_t pid, int64_t time_ns)
{
    struct followed_process *process = find_at(history, pid, time_ns);
    if (!process)
        return;
    code_release(process->code);
    process->code = code_new();
    process->tid = pid;
    maps_check_deinit(&process->check);
}

void code_history_map(struct code_history *history, pid_t pid, const struct mapping *mapping,
                      int64_t time_ns)
{
    struct followed_process *process = find_at(history, pid, time_ns);
    if (process)
        maps_add(maps_to_change(process), mapping);
}

static bool leads_to_files(pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/root", tid);
    return tid && access(path, F_OK) == 0;
}

struct address_space *code_history_at(struct code_history *history, pid_t pid, pid_t tid,
                                      int64_t time_ns)
{
    struct followed_process *process = find_at(history, pid, time_ns);
    struct mapped_code *code = process->code;
    if (leads_to_files(code->space_tid))
        return code->space;

    process->tid = leads_to_files(tid) ? tid : pid;
    code->space_tid = leads_to_files(process->tid) ? process->tid : process->ancestor;
    live_memory_init(&code->live, process->tid);
    if (!code->space)
        code->space =
            address_space_new(history->modules, arch_of_host(), code->space_tid, &code->memory);
    address_space_update(code->space, code->space_tid, &code->maps);
    return code->space;
}

size_t code_history_count_certain(struct code_history *history, pid_t pid,
                                  const struct native_stack *stack)
{
    struct followed_process *process = find(history, pid);
    /* No record tells of code that mremap has moved. */
    process->needs_reading |= stack->end == UNWIND_NOT_MAPPED;
    return process->may_lack_records
               ? count_current_frames(&process->check, process->tid, &process->code->maps, stack)
               : stack->frames.count;
}
