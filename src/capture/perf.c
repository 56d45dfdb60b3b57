#include "capture/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STACK_BYTES = 63 << 10, /* a record's size must fit 16 bits */
    ROOMY_RING = 1 << 20,
    SMALL_RING = 256 << 10,
    /* The timer can't be jittered. It runs a little fast instead, which makes it drift through
     * work that has the asked period, and one sample in this many is left out to make up for it. */
    SURPLUS_EVERY = 38,
};

struct perf_stream {
    struct perf_event_mmap_page *control;
    size_t mapped_size;
    bool sees_kernel;
    uint64_t samples_seen;
};

static int open_event(pid_t tid, int64_t period_ns, bool with_kernel)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)(period_ns - period_ns / SURPLUS_EVERY),
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = arch_of_host()->perf_register_mask,
        .sample_stack_user = STACK_BYTES,
        .exclude_kernel = !with_kernel,
        .exclude_hv = true,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool map_ring(int fd, size_t size, struct perf_stream *stream)
{
    stream->mapped_size = size + (size_t)getpagesize();
    stream->control = mmap(NULL, stream->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return stream->control != MAP_FAILED;
}

int perf_open(pid_t tid, int64_t period_ns, bool roomy, struct perf_stream **stream)
{
    int fd = open_event(tid, period_ns, true);
    struct perf_stream opened = {.sees_kernel = fd >= 0};
    if (fd < 0 && errno != ESRCH)
        fd = open_event(tid, period_ns, false);
    if (fd < 0)
        return errno;
    bool mapped = (roomy && map_ring(fd, ROOMY_RING, &opened)) || map_ring(fd, SMALL_RING, &opened);
    close(fd); /* the mapping keeps the event */
    if (!mapped)
        return ENOMEM;
    *stream = xmalloc(sizeof **stream);
    **stream = opened;
    return 0;
}

void perf_close(struct perf_stream *stream)
{
    if (stream)
        munmap(stream->control, stream->mapped_size);
    free(stream);
}

bool perf_sees_kernel(const struct perf_stream *stream)
{
    return stream->sees_kernel;
}

static void copy_from_ring(const struct perf_stream *stream, uint64_t position, size_t size,
                           void *copy)
{
    const char *ring = (const char *)stream->control + stream->control->data_offset;
    size_t offset = position % stream->control->data_size;
    size_t before_wrap = stream->control->data_size - offset;
    size_t first = size < before_wrap ? size : before_wrap;
    memcpy(copy, ring + offset, first);
    memcpy((char *)copy + first, ring, size - first);
}

/* "abi, registers, size, stack, bytes of the stack that are real", at `position` up to `end`. */
static bool read_sample(const struct perf_stream *stream, uint64_t position, uint64_t end,
                        struct snapshot *snapshot)
{
    uint64_t head[MOST_REGISTERS + 2], real_size;
    size_t head_size =
        (2 + (size_t)__builtin_popcountll(snapshot->arch->perf_register_mask)) * sizeof *head;
    if (end - position < head_size + sizeof real_size)
        return false;
    copy_from_ring(stream, position, head_size, head);
    copy_from_ring(stream, end - sizeof real_size, sizeof real_size, &real_size);
    if (head[0] != PERF_SAMPLE_REGS_ABI_64 || real_size > STACK_BYTES)
        return false;

    registers_from_perf(snapshot->arch, head + 1, &snapshot->registers);
    snapshot->call = (struct blocked_call){.number = NOT_IN_A_SYSCALL};
    snapshot->windows[0] =
        (struct memory_span){snapshot->registers.values[snapshot->arch->sp], real_size,
                             buffer_reserve(&snapshot->storage, STACK_BYTES)};
    snapshot->window_count = 1;
    copy_from_ring(stream, position + head_size, real_size, snapshot->windows[0].bytes);
    return true;
}

bool perf_next(struct perf_stream *stream, struct snapshot *snapshot, uint64_t *lost)
{
    struct perf_event_mmap_page *control = stream->control;
    bool found = false;
    while (!found && control->data_tail < __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE)) {
        struct perf_event_header header;
        copy_from_ring(stream, control->data_tail, sizeof header, &header);
        uint64_t body = control->data_tail + sizeof header, end = control->data_tail + header.size;

        if (header.type == PERF_RECORD_LOST) {
            uint64_t id_and_count[2];
            copy_from_ring(stream, body, sizeof id_and_count, id_and_count);
            *lost += id_and_count[1];
        } else if (header.type == PERF_RECORD_SAMPLE && ++stream->samples_seen % SURPLUS_EVERY) {
            found = read_sample(stream, body, end, snapshot);
            *lost += !found;
        }
        __atomic_store_n(&control->data_tail, end, __ATOMIC_RELEASE);
    }
    return found;
}
