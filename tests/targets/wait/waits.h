#pragma once

#include "target.h"

/* Runs `body` in a new thread called `name`, and returns once it has that name. */
pthread_t spawn_named(const char *name, void *(*body)(void *), void *argument);

void wait_on_futexes(void);
void wait_on_shared_mutex(void);
void wait_on_descriptors(void);
void wait_on_global_locks(void);
void wait_in_chain(void);
void wait_in_ring(void);
void wait_for_peers(void);
void wait_on_many_pipes(void);
void wait_on_full_pipe(void);
void wait_on_watched_pipe(void);
void wait_on_shared_pipe(void);
void wait_on_inherited_lock(void);
void wait_on_parents_lock(void);
void wait_on_forged_socket(void);

/* The number in the environment's THREADS. */
long wanted_threads(void);
/* As `spawn`, with a stack small enough to have thousands. */
void spawn_small(void *(*body)(void *), long argument);
