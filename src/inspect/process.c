#include "inspect/process.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "inspect/current_frames.h"
#include "process/access.h"
#include "process/task.h"

/* A young process loads libraries, or execs, soon after it is found; an old one seldom does. */
#define FIRST_REFRESH_GAP_NS (2 * NS_PER_MS)
#define LONGEST_REFRESH_GAP_NS (2 * NS_PER_SECOND)

enum {
    HOLD_OFF_FACTOR = 50, /* needless reads of the maps take at most this part of the time */
    LISTING_TRIES = 3,
    /* The kernel walks past every thread to find the youngest. Among more than this, a thread that
     * replaces another is found a round later instead, when the other is seen to be gone. */
    MOST_THREADS_TO_WALK = 256,
    SPARE_DESCRIPTORS = 16, /* without some, threads would seem to be gone */
};

static void thread_deinit(struct thread *thread)
{
    probe_rest(&thread->probe);
    register_cache_deinit(&thread->register_cache);
}

static void add_thread(struct process *process, pid_t tid)
{
    vector_push(&process->threads,
                (struct thread){.history.serial = process->inspector->threads_found++});
    probe_init(&vector_last(&process->threads)->probe, process->pid, tid);
}

static void drop_gone_threads(struct process *process)
{
    size_t kept = 0;
    vector_each (thread, &process->threads) {
        if (thread->gone) {
            php_forget_thread(process->php, thread->probe.tid);
            thread_deinit(thread);
        } else if (&process->threads.items[kept++] != thread) {
            process->threads.items[kept - 1] = *thread;
        }
    }
    process->threads.count = kept;
}

static void add_new_threads(struct process *process)
{
    struct id_map known = {0};
    vector_each (thread, &process->threads)
        id_map_set(&known, (uint64_t)thread->probe.tid, 0);
    pid_list tids = {0};
    task_list_threads(process->pid, &tids);
    vector_each (tid, &tids)
        if (id_map_get(&known, (uint64_t)*tid) == NO_ID)
            add_thread(process, *tid);
    process->youngest_tid = tids.count ? *vector_last(&tids) : 0;
    vector_deinit(&tids);
    id_map_deinit(&known);
}

/* The folder has a link for each thread, and stays that of this process if its id is reused. */
static size_t count_threads(const struct process *process)
{
    struct stat folder;
    return fstat(process->task_folder, &folder) == 0 && folder.st_nlink > 2 ? folder.st_nlink - 2
                                                                            : 0;
}

/* A thread that is born as another ends leaves the count as it was, but comes last in the folder.
 */
static bool has_same_youngest(const struct process *process, size_t count)
{
    const off_t dots = 2;
    struct dirent64 last;
    uint64_t tid;
    return lseek(process->task_folder, dots + (off_t)count - 1, SEEK_SET) >= 0 &&
           getdents64(process->task_folder, &last, sizeof last) > 0 &&
           str_to_u64(str_of(last.d_name), 10, &tid) && (pid_t)tid == process->youngest_tid;
}

static bool has_live_main_thread(const struct process *process)
{
    struct task_stat stat;
    return task_read_stat(process->pid, process->pid, &stat) && !stat.exiting;
}

bool process_update_threads(struct process *process)
{
    drop_gone_threads(process);
    bool wants_all =
        process->inspector->options.frames != FRAMES_PHP || php_is_thread_safe(process->php);
    for (int i = 0; i < LISTING_TRIES && (wants_all || !process->php); i++) {
        size_t count = count_threads(process);
        if (count == 0)
            return false;
        if (!wants_all ||
            (count <= process->threads.count &&
             (i > 0 || count > MOST_THREADS_TO_WALK || has_same_youngest(process, count))))
            break;
        add_new_threads(process);
    }
    if (process->is_foreign || process->threads.count == 0)
        return false;
    /* When another thread calls exec, the main one is a zombie until that one has taken its place.
     */
    return process->threads.count > 1 || !process->threads.items[0].stackless ||
           has_live_main_thread(process) || count_threads(process) > 1 ||
           has_live_main_thread(process);
}

static struct error *check_architecture(const struct process *process)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", process->memory.tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Elf64_Ehdr header;
    ssize_t size = read(fd, &header, sizeof header);
    close(fd);
    const struct arch *arch = arch_of_host();
    struct error *error = size > 0 ? arch_of_elf(&header, (size_t)size, &arch) : NULL;
    if (!error && arch != arch_of_host())
        error = error_coded(ENOTSUP, "its architecture is %s, and this xhstack is for %s",
                            arch->name, arch_of_host()->name);
    return error_context(error, "cannot inspect process %d", process->pid);
}

static void find_php(struct process *process)
{
    struct inspector *inspector = process->inspector;
    php_close(process->php);
    process->php = NULL;
    process->thread_search_due_ns = 0;
    vector_each (thread, &process->threads) {
        thread->php_stack = (struct php_stack){0};
        thread->thread_pointer = 0;
    }
    if (inspector->options.frames == FRAMES_NATIVE)
        return;
    struct error *error = php_open(process->space, &process->memory.memory, process->pid,
                                   &inspector->options.php, &process->php);
    process->php_is_starting = error && error->code == EAGAIN;
    if (process->php_is_starting)
        error_free(error);
    else
        inspector_warn_once(inspector, error ? error : php_check_values(process->php));
}

static bool read_maps_through(struct process *process, pid_t tid)
{
    struct maps maps = {0};
    struct error *error = maps_read(tid, &maps);
    bool usable = !error && maps.mappings.count > 0 && count_threads(process) > 0;
    error_free(error);
    if (!usable) {
        maps_deinit(&maps);
        return false;
    }
    maps_deinit(&process->maps);
    process->maps = maps;
    process->memory.tid = tid;
    return true;
}

/* A thread that has exited shows no maps, be it the main one. */
static bool read_maps(struct process *process)
{
    vector_each (thread, &process->threads)
        if (read_maps_through(process, thread->probe.tid))
            return true;
    return read_maps_through(process, process->memory.tid);
}

enum refresh process_refresh(struct process *process)
{
    maps_check_deinit(&process->maps_check);
    if (!read_maps(process))
        return REFRESH_FAILED;
    if (!address_space_update(process->space, process->memory.tid, &process->maps))
        return REFRESH_SAME_CODE;

    struct error *error = check_architecture(process);
    process->is_foreign = error != NULL;
    inspector_warn_once(process->inspector, error);
    find_php(process);
    process->code_changes++;
    return REFRESH_NEW_CODE;
}

enum refresh process_refresh_on_doubt(struct process *process)
{
    int64_t start_ns = monotonic_ns();
    if (start_ns < process->holding_off_until_ns)
        return REFRESH_SAME_CODE;
    size_t mappings = process->maps.mappings.count;
    enum refresh result = process_refresh(process);
    if (result != REFRESH_NEW_CODE && process->maps.mappings.count == mappings)
        process->holding_off_until_ns = start_ns + HOLD_OFF_FACTOR * (monotonic_ns() - start_ns);
    return result;
}

void process_refresh_if_due(struct process *process, int64_t now_ns)
{
    if (process->php_is_starting)
        find_php(process);
    if (now_ns < process->refresh_due_ns)
        return;
    if (process_refresh(process) == REFRESH_NEW_CODE)
        process->refresh_gap_ns = FIRST_REFRESH_GAP_NS;
    else if (process->refresh_gap_ns < LONGEST_REFRESH_GAP_NS)
        process->refresh_gap_ns *= 4;
    int64_t affordable_ns = HOLD_OFF_FACTOR * (monotonic_ns() - now_ns);
    process->refresh_due_ns =
        now_ns +
        (affordable_ns > process->refresh_gap_ns ? affordable_ns : process->refresh_gap_ns);
}

size_t process_count_current_frames(struct process *process, const struct native_stack *stack)
{
    return count_current_frames(&process->maps_check, process->memory.tid, &process->maps, stack);
}

static struct process *process_new(struct inspector *inspector, pid_t pid, pid_t live_tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    struct process *process = xmalloc(sizeof *process);
    *process = (struct process){
        .inspector = inspector,
        .pid = pid,
        .task_folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .refresh_gap_ns = FIRST_REFRESH_GAP_NS,
        .refresh_due_ns = monotonic_ns() + FIRST_REFRESH_GAP_NS,
    };
    live_memory_init(&process->memory, live_tid);
    maps_check_init(&process->maps_check);
    process->space =
        address_space_new(inspector->modules, arch_of_host(), live_tid, &process->memory.memory);
    add_thread(process, pid);
    return process;
}

static struct error *check_descriptors(const struct process *process)
{
    if (process->task_folder + SPARE_DESCRIPTORS < getdtablesize())
        return NULL;
    return error_new("cannot inspect process %d: too many open files; raise the limit (ulimit -n)",
                     process->pid);
}

struct error *process_open(struct inspector *inspector, pid_t id, bool will_stop,
                           struct process **process)
{
    pid_t pid, live_tid;
    struct error *error = access_check(id, will_stop, &pid, &live_tid);
    if (error)
        return error;

    struct process *opened = process_new(inspector, pid, live_tid);
    error = check_descriptors(opened);
    if (!error)
        error = check_architecture(opened);
    if (!error && process_refresh(opened) == REFRESH_FAILED)
        error = error_coded(ESRCH, "cannot inspect process %d: it has just exited", id);
    if (error)
        process_close(opened);
    else
        *process = opened;
    return error;
}

void process_close(struct process *process)
{
    vector_each (thread, &process->threads)
        thread_deinit(thread);
    vector_deinit(&process->threads);
    php_close(process->php);
    address_space_free(process->space);
    maps_check_deinit(&process->maps_check);
    maps_deinit(&process->maps);
    if (process->task_folder >= 0)
        close(process->task_folder);
    free(process);
}
