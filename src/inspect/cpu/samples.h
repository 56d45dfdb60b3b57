/* Stacks that the kernel samples by itself, once for each period of CPU time that a thread uses.
 * They wait in perf events' buffers until a round reads them, in order of time. */
#pragma once

#include "inspect/process.h"
#include "inspect/thread_stack.h"

struct cpu_samples;

/* With `sees_children`, it watches whole CPUs where that is allowed. That is the only way to see a
 * process that lives for less than a period. Samples of other processes are dropped unread. */
struct cpu_samples *cpu_samples_new(struct inspector *inspector, int64_t period_ns,
                                    bool sees_children);
void cpu_samples_free(struct cpu_samples *samples);

/* Call it for each process in each round, after the samples have been read. */
void cpu_samples_follow(struct cpu_samples *samples, const struct process *process);

/* The buffer of one thread. */
struct thread_buffer;

/* Has the thread sampled from now on. Returns 0 or an errno value. `*buffer` stays NULL if whole
 * CPUs are watched, so that the thread needs none. */
int cpu_samples_watch(struct cpu_samples *samples, const struct process *process,
                      const struct thread *thread, struct thread_buffer **buffer) MUST_USE;

/* What is still in the buffer will be read. NULL is allowed. */
void cpu_samples_release(struct thread_buffer *buffer);

/* Whether the thread runs but no samples come, given all the CPU time that it has used. An event
 * dies without notice if another thread takes over the id by calling exec, or an exec gains rights.
 */
bool cpu_samples_is_silent(const struct cpu_samples *samples, struct thread_buffer *buffer,
                           uint64_t run_ns);

/* Whether time in system calls is left out, as it is for an ordinary user. */
bool cpu_samples_miss_kernel(const struct cpu_samples *samples);

struct cpu_sample {
    pid_t pid, tid;
    int64_t time_ns; /* on the monotonic clock */
    struct str thread_name;
};

/* Finds the oldest unread sample that was taken before `until_ns`. Adds to `lost` the number of
 * samples that the kernel had to drop. */
bool cpu_samples_next(struct cpu_samples *samples, int64_t until_ns, struct cpu_sample *sample,
                      uint64_t *lost);

/* Unwinds that sample. Returns false if the stack goes on beyond what a sample holds; it is then
 * marked as cut. */
bool cpu_samples_take_stack(struct cpu_samples *samples, struct thread_stack *stack);

/* Ends a round. */
void cpu_samples_maintain(struct cpu_samples *samples);
