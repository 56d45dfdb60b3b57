/* Finds the thread that a target means by an id. In a container, that isn't the id that we see. */
#include "process/wait/parts.h"

/* The threads of one process, or of one PID namespace. */
struct thread_table {
    pid_t pid;          /* 0 for a namespace's */
    uint64_t namespace; /* 0 for a process's */
    bool nested;        /* the target sees other ids than we do; only then is `tids` filled */
    struct id_map tids; /* from the id that the target sees to the one that we see */
};

struct thread_tables {
    VECTOR(struct thread_table) tables;
};

void thread_tables_free(struct thread_tables *tables)
{
    if (!tables)
        return;
    vector_each (table, &tables->tables)
        id_map_deinit(&table->tids);
    vector_deinit(&tables->tables);
    free(tables);
}

/* The id that the thread has in its own PID namespace; 0 unless that is nested in ours. */
static pid_t nested_id(pid_t tid)
{
    struct task_status status;
    return task_read_status(tid, &status) && status.in_nested_namespace ? status.inner_tid : 0;
}

static void add_process(pid_t pid, struct thread_table *table)
{
    pid_list tids = {0};
    task_list_threads(pid, &tids);
    vector_each (tid, &tids)
        id_map_set(&table->tids, (uint64_t)nested_id(*tid), (uint32_t)*tid);
    vector_deinit(&tids);
}

static void add_namespace(struct thread_table *table)
{
    pid_list pids = {0};
    task_list_processes(&pids);
    vector_each (pid, &pids) {
        const struct waiting_thread process = {.pid = *pid, .tid = *pid};
        if (table->namespace && proc_namespace(&process, "pid") == table->namespace)
            add_process(*pid, table);
    }
    vector_deinit(&pids);
}

static const struct thread_table *table_of(const struct wait_query *query, struct thread_table key)
{
    struct wait_reader *reader = query->reader;
    if (!reader->threads)
        reader->threads = xcalloc(1, sizeof *reader->threads);
    vector_each (table, &reader->threads->tables)
        if (table->pid == key.pid && table->namespace == key.namespace)
            return table;
    key.nested = nested_id(query->thread->tid) != 0;
    if (key.nested && key.pid)
        add_process(key.pid, &key);
    else if (key.nested)
        add_namespace(&key);
    vector_push(&reader->threads->tables, key);
    return vector_last(&reader->threads->tables);
}

static struct thread_id find_in(const struct wait_query *query, struct thread_table key,
                                pid_t inner)
{
    const struct thread_table *table = table_of(query, key);
    uint32_t tid = table->nested ? id_map_get(&table->tids, (uint64_t)inner) : (uint32_t)inner;
    if (inner <= 0 || tid == NO_ID)
        return (struct thread_id){0};
    struct task_status status;
    if (!task_read_status((pid_t)tid, &status) || status.is_zombie)
        return (struct thread_id){0};
    return (struct thread_id){status.pid, (pid_t)tid};
}

struct thread_id wait_find_sibling(const struct wait_query *query, pid_t inner_tid)
{
    pid_t pid = query->thread->pid;
    struct thread_id found = find_in(query, (struct thread_table){.pid = pid}, inner_tid);
    return found.pid == pid ? found : (struct thread_id){0};
}

struct thread_id wait_find_thread(const struct wait_query *query, pid_t inner_tid)
{
    struct thread_table key = {.namespace = proc_namespace(query->thread, "pid")};
    return find_in(query, key, inner_tid);
}
