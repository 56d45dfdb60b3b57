#include "process/live_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"

enum { SPANS_PER_CALL = 256 };

static size_t read_with_call(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct live_memory *live = container_of(memory, struct live_memory, memory);
    struct iovec local[SPANS_PER_CALL], remote[SPANS_PER_CALL];
    size_t total = 0;
    while (count > 0) {
        size_t batch = count < SPANS_PER_CALL ? count : SPANS_PER_CALL, wanted = 0;
        for (size_t i = 0; i < batch; i++) {
            local[i] = (struct iovec){spans[i].bytes, spans[i].size};
            remote[i] = (struct iovec){(void *)spans[i].address, spans[i].size};
            wanted += spans[i].size;
        }
        ssize_t copied = process_vm_readv(live->tid, local, batch, remote, batch, 0);
        if (copied < 0) {
            live->failure = errno;
            break;
        }
        total += (size_t)copied;
        if ((size_t)copied < wanted)
            break;
        spans += batch;
        count -= batch;
    }
    return total;
}

/* Failures are given the codes that process_vm_readv has for them. */
static size_t read_from_file(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct live_memory *live = container_of(memory, struct live_memory, memory);
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", live->tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        live->failure = errno == ENOENT ? ESRCH : errno;
        return 0;
    }
    size_t total = 0;
    for (const struct memory_span *span = spans; span < spans + count; span++) {
        ssize_t copied = pread(fd, span->bytes, span->size, (off_t)span->address);
        if (copied <= 0 && span->size && !total)
            live->failure = copied == 0 ? ESRCH : EFAULT;
        total += copied > 0 ? (size_t)copied : 0;
        if (copied != (ssize_t)span->size)
            break;
    }
    close(fd);
    return total;
}

/* Some sandboxes lack the call, and some forbid it. */
static bool has_process_vm_readv(void)
{
    static _Atomic enum { UNKNOWN, PRESENT, ABSENT } answer;
    if (answer == UNKNOWN) {
        char from = 0, to;
        bool works = process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1,
                                      &(struct iovec){&from, 1}, 1, 0) == 1;
        answer = works ? PRESENT : ABSENT;
    }
    return answer == PRESENT;
}

void live_memory_init(struct live_memory *live, pid_t tid)
{
    *live = (struct live_memory){
        .memory = {has_process_vm_readv() ? read_with_call : read_from_file}, .tid = tid};
}
