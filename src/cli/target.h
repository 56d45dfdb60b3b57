/* The options that say which processes to look at, and how: those of dump, record, top
 * and the like. */
#pragma once

#include "cli/options.h"
#include "process/task.h"
#include "record/recorder.h"

struct target {
    pid_list pids;
    pid_list found; /* those of them that a name or a cgroup stood for */
    struct record_options record;
};

enum {
    OPTION_CHILDREN = LONG_ONLY,
    OPTION_PROCESS,
    OPTION_CGROUP,
    OPTION_FRAMES,
    OPTION_VM_FRAMES,
    OPTION_NAMES_ONLY,
    OPTION_KERNEL,
    OPTION_STOP,
    OPTION_NO_STOP,
    OPTION_FREEZE,
    OPTION_SHOW_QUERY,
    OPTION_PHP_LAYOUT,
    OPTION_MODE,
    OPTION_PER_THREAD,
    OPTION_NO_IDLE,
    FIRST_OWN_OPTION, /* where a subcommand's own long options start */
};

/* Rows for a subcommand's table of options. */
// clang-format off
#define PROCESS_OPTIONS \
    {'p', "pid", "PID", "a process, or several: 812,813"}, \
    {OPTION_PROCESS, "process", "NAME", "every process of this name"}, \
    {OPTION_CGROUP, "cgroup", "PATH", "every process in this cgroup, or below it"}

#define INSPECT_OPTIONS \
    {OPTION_CHILDREN, "children", NULL, "include all descendants, such as a pool's workers"}, \
    {OPTION_FRAMES, "frames", "all|native|php", "which frames to show; php never stops the target"}, \
    {OPTION_VM_FRAMES, "vm-frames", NULL, "keep the PHP interpreter's own dispatch frames"}, \
    {OPTION_NAMES_ONLY, "names-only", NULL, "skip files, lines and inlined frames"}, \
    {OPTION_KERNEL, "kernel", NULL, "also show the kernel's frames; needs root"}, \
    {OPTION_STOP, "stop", NULL, "stop threads briefly, instead of using perf events and BPF"}, \
    {OPTION_NO_STOP, "no-stop", NULL, "never stop a thread; mark what that leaves out"}, \
    {OPTION_FREEZE, "freeze", NULL, "stop all threads at once, for a consistent picture"}, \
    {OPTION_SHOW_QUERY, "show-query", NULL, "show the values in PHP's SQL and URLs, and session ids"}, \
    {OPTION_PHP_LAYOUT, "php-layout", "FILE", "struct layouts for a PHP that isn't built in"}

#define SAMPLING_OPTIONS \
    PROCESS_OPTIONS, \
    {'r', "rate", "HZ", "rounds a second (99), or max"}, \
    {OPTION_MODE, "mode", "wall|cpu", "count every thread (wall), or only running ones"}, \
    {OPTION_PER_THREAD, "per-thread", NULL, "keep threads apart"}, \
    {OPTION_NO_IDLE, "no-idle", NULL, "leave out threads that wait for work"}
// clang-format on

void target_init(struct target *target);
void target_deinit(struct target *target);

/* Takes in the current option, which is one of the rows above. */
void target_read_option(struct target *target, const struct options *options);

/* Takes in a process id, or several with commas or spaces between them. */
void target_read_pids(struct target *target, const struct options *options, const char *text);

/* Says why one of the target's processes could not be added, frees the error, and returns the exit
 * status. That a found process has ended since is no failure. */
int target_result(const struct target *target, pid_t pid, struct error *error);

/* Each process costs a descriptor, and each thread two more, or else a slower round. */
void target_raise_file_limit(void);

/* A recorder of all the target's processes. NULL, after saying why, if one can't be had. */
struct recorder *target_start_recorder(const struct target *target);

/* A recorder of no process yet. */
struct recorder *target_new_recorder(const struct target *target);

#define NO_PROCESS_MESSAGE "no process given; name one by its id, --process NAME or --cgroup PATH"

/* What to say when only PHP's frames were asked for, and there are none. */
#define NO_PHP_MESSAGE \
    "found no PHP that can be read there; leave out --frames php to see native frames"
