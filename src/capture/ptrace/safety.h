/* Judging whether, and when, a thread can be stopped without its noticing. */
#pragma once

#include "capture/capture.h"

/* Whether it is under a seccomp filter that xhstack isn't under too. After a stop some calls go on
 * as restart_syscall, which a filter that lists the allowed calls may punish with death. */
bool stop_risks_seccomp(const struct probe *probe);

/* Waits until a running thread is known to have left any call that it was waiting in, and sets
 * `left_its_calls_ns`. False if it blocks first.
 *
 * A thread that was woken for nothing counts as running while it is still inside its wait. A stop
 * would make that wait fail, and restarting it would start its timeout anew. */
bool await_safe_moment(struct capture *capture);

/* Keeps what the function above needs from a capture that succeeded. */
void note_for_later_stops(struct capture *capture);
