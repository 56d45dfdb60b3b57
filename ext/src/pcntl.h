/* Tells when the program has forked or changed a signal's handler, by wrapping pcntl's functions.
 * pthread_atfork() would also tell of the forks that proc_open() makes only to call exec(). */
#pragma once

struct pcntl_observer {
    void (*on_fork_in_child)(void);
    void (*on_handler_change)(void);
};

/* From MINIT. Nothing is ever called if PHP has no pcntl. */
void pcntl_observe(struct pcntl_observer observer);
