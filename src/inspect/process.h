/* A live process under inspection: its threads and its code, kept up to date. */
#pragma once

#include "inspect/inspector.h"
#include "inspect/register_cache.h"
#include "inspect/swap_watch.h"
#include "process/live_memory.h"
#include "process/maps_check.h"

struct thread {
    struct probe probe;
    bool gone;               /* dropped at the next `process_update_threads` */
    bool stackless;          /* when last asked, as an exited main thread is */
    bool was_blocked;        /* when PHP's frames alone were last taken */
    uint64_t thread_pointer; /* 0 until a thread-safe PHP needs it */
    struct stack_plan plan;
    struct register_cache register_cache;
    struct swap_watch swap_watch;
    struct capture_history history;
    struct capture *frozen; /* between `freeze` and `freeze_release` */
    char state_before_freeze;
    /* As in `struct capture`, for the next `take_stack`. */
    char wanted_state;
    const struct perf_event *sleep_event;
    struct php_stack php_stack; /* read with its last capture */
};

struct process {
    struct inspector *inspector;
    pid_t pid;
    VECTOR(struct thread) threads; /* oldest first */
    struct live_memory memory;
    struct maps maps;
    struct address_space *space;
    struct php_process *php; /* NULL if there is no PHP that can be read */
    bool php_is_starting;    /* there is a PHP, but it can't be read yet */
    bool is_foreign;         /* it has become a program for another CPU */
    uint64_t code_changes;   /* counts execs, and libraries that came or went */

    /* Private. */
    int task_folder;
    pid_t youngest_tid; /* when the threads were last listed */
    struct maps_check maps_check;
    int64_t refresh_due_ns, refresh_gap_ns, holding_off_until_ns, thread_search_due_ns;
};

/* `id` is that of any of its threads. With `will_stop`, one that is traced already is refused. */
struct error *process_open(struct inspector *inspector, pid_t id, bool will_stop,
                           struct process **process) MUST_USE;
void process_close(struct process *process);

/* Drops threads that are gone and adds new ones, moving them. False once the process has ended. */
bool process_update_threads(struct process *process);

enum refresh { REFRESH_FAILED, REFRESH_SAME_CODE, REFRESH_NEW_CODE };

/* Reads the maps again. New code replaces `php`. */
enum refresh process_refresh(struct process *process);

/* The same, on a suspicion, unless a recent one turned out to be unfounded. */
enum refresh process_refresh_on_doubt(struct process *process);

/* For what no stack gives away. Call it between rounds. */
void process_refresh_if_due(struct process *process, int64_t now_ns);

static inline void process_refresh_soon(struct process *process)
{
    process->refresh_due_ns = 0;
}

/* How many frames, from the leaf on, are in files that are still mapped where `maps` has them. */
size_t process_count_current_frames(struct process *process, const struct native_stack *stack);

bool thread_runs_php(struct process *process, struct thread *thread);
