#include "process/live_memory.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/alloc.h"

enum { SPANS_PER_CALL = 256 };

static size_t read_live(struct memory *memory, const struct memory_span *spans, size_t count)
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

void live_memory_init(struct live_memory *live, pid_t tid)
{
    *live = (struct live_memory){.memory = {read_live}, .tid = tid};
}
