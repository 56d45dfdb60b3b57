#pragma once

#include "target.h"

/* Runs `body` in a new thread called `name`, and returns once it has that name. */
pthread_t spawn_named(const char *name, void *(*body)(void *), void *argument);

void wait_on_futexes(void);
void wait_on_shared_mutex(void);
void wait_on_descriptors(void);
