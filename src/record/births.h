/* Tells with one system call that no thread or process has started anywhere on the machine, so that
 * the target's needn't be listed again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is ready for use. */
struct births {
    bool is_open;
    int fd;
    uint64_t newest_id;
    unsigned quiet_checks;
};

void births_deinit(struct births *births);

/* Whether one may have started lately. */
bool births_are_recent(struct births *births);
