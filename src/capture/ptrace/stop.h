/* The ptrace calls of a stop. Only the tracer's own thread makes them: see tracer.h. */
#pragma once

#include "capture/capture.h"

#define WOULD_NOT_STOP "it would not stop"
#define MAY_NOT_BE_STOPPED "it is traced, or may not be stopped"

/* Stops the threads together, copies each, and lets them go.
 *
 * Returns false if a thread is still attached, having died or not stopped: the calling thread must
 * then exit, which is the only way to release it. Another thread must keep sending the caller a
 * signal whose handler is `stop_on_nudge`, since none of the waits here has a timeout. */
bool stop_and_copy(struct capture *captures, size_t count) MUST_USE;

void stop_on_nudge(int signal_number);
