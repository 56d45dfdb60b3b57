/* Loading one of our BPF programs with libbpf, which is itself loaded on first use.
 * Nothing is pinned, so all that is loaded ends with xhstack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum bpf_program_kind { BPF_READ_REGISTERS, BPF_COPY_MEMORY };

#define BPF_KERNEL_TOO_OLD "BPF needs Linux 6.1, with BTF"

/* All zeroes is not yet loaded. */
struct loaded_bpf {
    struct bpf_object *object; /* NULL unless it is loaded */
    int fd;
    int map_fd;          /* of its map "copy_area"; negative without one */
    const char *failure; /* why it couldn't be loaded, in a few words */

    /* Private. */
    pid_t linked_tid; /* 0 without a link */
    int link;
};

/* Tries only once, and returns whether the program is loaded. */
bool loaded_bpf_load(struct loaded_bpf *program, enum bpf_program_kind kind);
void loaded_bpf_deinit(struct loaded_bpf *program);

/* A link that points an iterator at one thread, until the next call; -1 on failure, with errno set.
 */
int loaded_bpf_link_thread(struct loaded_bpf *program, pid_t tid);

/* Runs a linked iterator. Returns how many bytes it wrote, or -1. */
ssize_t loaded_bpf_iterate(int link, void *result, size_t size);
