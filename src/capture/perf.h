/* Snapshots of a running thread that the kernel takes for us, with no stop. */
#pragma once

#include <sys/types.h>

#include "capture/snapshot.h"

struct perf_stream;

/* Samples the thread once for each `period_ns` of CPU time that it uses. `roomy` asks for a buffer
 * that only a few threads should have, as it is locked in memory. Returns 0 or an errno value. */
int perf_open(pid_t tid, int64_t period_ns, bool roomy, struct perf_stream **stream) MUST_USE;

/* NULL is allowed. */
void perf_close(struct perf_stream *stream);

/* Whether time in system calls is sampled too, which takes privileges. */
bool perf_sees_kernel(const struct perf_stream *stream);

/* Takes the oldest waiting sample, if any. Those that the kernel had to drop are added to `lost`.
 */
bool perf_next(struct perf_stream *stream, struct snapshot *snapshot, uint64_t *lost);
