/* What /proc says about a process or one of its threads. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(pid_t) pid_list;

struct task_stat {
    char name[64];
    char state; /* as ps shows it */
    pid_t parent;
    bool is_kernel_thread;
    bool exiting;                     /* or a zombie already */
    uint64_t started;                 /* in clock ticks since boot */
    uint64_t cpu_ticks, system_ticks; /* the second is part of the first */
    uint64_t children_cpu_ticks;      /* of those that it has waited for */
    uint64_t page_faults;
};

/* False if there is no such thread. */
bool task_read_stat(pid_t pid, pid_t tid, struct task_stat *stat);

/* The same for its main thread, but with the CPU time of all its threads. */
bool task_read_process_stat(pid_t pid, struct task_stat *stat);

/* Reads /proc/PID/task/TID/NAME. Returns 0 or an errno value. */
int task_read_file(pid_t pid, pid_t tid, const char *name, struct buffer *contents) MUST_USE;

/* The value on the line "NAME:" of a file in the form of status or fdinfo; empty without one. */
struct str proc_field(struct str text, const char *name);

struct task_status {
    pid_t pid;                  /* of the process that the thread belongs to */
    pid_t inner_pid, inner_tid; /* as it knows them itself, in its own PID namespace */
    bool in_nested_namespace;   /* one below ours, as in a container */
    bool is_zombie;
    bool has_handlers;        /* for any signal */
    uid_t user, file_user;    /* the real one, and the one that owns the files it makes */
    pid_t tracer;             /* 0 for none */
    unsigned seccomp_filters; /* strict mode counts as one */
    uint64_t voluntary_switches, involuntary_switches;
};

/* All zeroes, and false, if there is no such thread. */
bool task_read_status(pid_t tid, struct task_status *status);

/* Appends every process that we can see. */
void task_list_processes(pid_list *pids);

/* Appends the process's open descriptors. False if we may not look, or it is gone. */
bool task_list_descriptors(pid_t pid, pid_list *fds);

/* Appends the process's threads, oldest first. While threads end, it can miss others. */
void task_list_threads(pid_t pid, pid_list *tids);

/* Appends the process's own children. */
void task_list_children(pid_t pid, pid_list *children);

/* The last id that the kernel gave out, which changes whenever anything is born; 0 if unknown. */
pid_t task_newest_id(void);

/* Replaces the buffer's bytes with the command line, its arguments joined by spaces. */
void task_read_command(pid_t pid, pid_t tid, struct buffer *command);

/* Replaces the buffer's bytes with the executable's path, as the process's maps spell it. */
void task_read_executable(pid_t tid, struct buffer *path);
