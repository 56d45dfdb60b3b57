#include "capture/perf/event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

static struct perf_event_attr attributes_for(const struct perf_request *request)
{
    bool samples = request->period_ns > 0;
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = (uint64_t)request->period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .disabled = request->disabled,
        .wakeup_events = request->disabled,
        .exclude_kernel = !samples,
        .exclude_hv = true,
        .exclude_idle = !request->tid,
        .exclude_callchain_kernel = !request->kernel_frames,
        .exclude_callchain_user = !request->frame_chain,
        .mmap = request->reports_code,
        .mmap2 = request->reports_code,
        .comm = request->reports_code,
        .comm_exec = request->reports_code,
        .task = request->reports_code,
    };
    if (!samples)
        return attributes;
    attributes.sample_type |=
        PERF_SAMPLE_REGS_USER | (request->omits_stack ? 0 : PERF_SAMPLE_STACK_USER) |
        (request->kernel_frames || request->frame_chain ? PERF_SAMPLE_CALLCHAIN : 0);
    attributes.sample_regs_user = arch_of_host()->perf_register_mask;
    attributes.sample_stack_user = request->omits_stack ? 0 : PERF_STACK_BYTES;
    return attributes;
}

static int open_descriptor(const struct perf_request *request, struct perf_event_attr *attributes)
{
    return (int)syscall(SYS_perf_event_open, attributes, request->tid ? request->tid : -1,
                        request->tid ? -1 : request->cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_event_open(const struct perf_request *request, struct perf_event *event)
{
    struct perf_event_attr attributes = attributes_for(request);
    int fd = open_descriptor(request, &attributes);
    if (fd < 0 && errno == EACCES && !attributes.exclude_kernel) {
        attributes.exclude_kernel = true;
        fd = open_descriptor(request, &attributes);
    }
    if (fd < 0)
        return errno;

    size_t size = request->ring_size + (size_t)getpagesize();
    void *control = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    bool keeps_descriptor = request->disabled && control != MAP_FAILED;
    if (!keeps_descriptor)
        close(fd); /* the mapping keeps the event */
    if (control == MAP_FAILED)
        return ENOMEM;
    *event = (struct perf_event){.fd = keeps_descriptor ? fd : -1,
                                 .control = control,
                                 .mapped_size = size,
                                 .sample_type = attributes.sample_type,
                                 .sees_kernel = !attributes.exclude_kernel};
    return 0;
}

void perf_event_close(struct perf_event *event)
{
    if (!event->control)
        return;
    munmap(event->control, event->mapped_size);
    if (event->fd >= 0)
        close(event->fd);
    event->control = NULL;
}

bool perf_error_is_lasting(int code)
{
    return code != ESRCH && code != ENOMEM && code != EMFILE && code != ENFILE;
}

uint32_t perf_event_arrivals(const struct perf_event *event)
{
    return __atomic_load_n(&event->control->lock, __ATOMIC_ACQUIRE);
}

/* The oldest record, which may wrap around the ring's end. */
struct record_cursor {
    const struct perf_event_mmap_page *control;
    struct perf_event_header header;
    uint64_t position, end;
};

/* Past the record's end, it gives zeroes. */
static void take_bytes(struct record_cursor *cursor, size_t size, void *copy)
{
    if (size > cursor->end - cursor->position) {
        memset(copy, 0, size);
        return;
    }
    const char *ring = (const char *)cursor->control + cursor->control->data_offset;
    size_t offset = cursor->position % cursor->control->data_size;
    size_t before_wrap = cursor->control->data_size - offset;
    size_t first = size < before_wrap ? size : before_wrap;
    memcpy(copy, ring + offset, first);
    memcpy((char *)copy + first, ring, size - first);
    cursor->position += size;
}

#define take(cursor, type)                          \
    ({                                              \
        type value_;                                \
        take_bytes(cursor, sizeof value_, &value_); \
        value_;                                     \
    })

static struct record_cursor oldest_record(const struct perf_event *event)
{
    uint64_t start = event->control->data_tail;
    struct record_cursor cursor = {event->control, .position = start, .end = UINT64_MAX};
    cursor.header = take(&cursor, struct perf_event_header);
    cursor.end = start + cursor.header.size;
    return cursor;
}

/* A sample starts with this, and every other record ends with it. */
struct record_origin {
    int32_t pid, tid;
    int64_t time_ns;
};

struct fork_record {
    int32_t pid, parent_pid, tid, parent_tid;
};

struct mapping_record {
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
};

static enum perf_record_kind kind_of(struct perf_event_header header)
{
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return PERF_SAMPLE;
    case PERF_RECORD_LOST:
        return PERF_LOST;
    case PERF_RECORD_MMAP2:
        return PERF_MAPPING;
    case PERF_RECORD_COMM:
        return header.misc & PERF_RECORD_MISC_COMM_EXEC ? PERF_EXEC : PERF_RENAME;
    case PERF_RECORD_FORK:
        return PERF_FORK;
    default:
        return PERF_OTHER;
    }
}

bool perf_event_peek(const struct perf_event *event, struct perf_record *record)
{
    if (event->control->data_tail >= __atomic_load_n(&event->control->data_head, __ATOMIC_ACQUIRE))
        return false;
    struct record_cursor body = oldest_record(event), cursor = body;
    enum perf_record_kind kind = kind_of(cursor.header);
    if (kind != PERF_SAMPLE)
        cursor.position = cursor.end - sizeof(struct record_origin);
    struct record_origin origin = take(&cursor, struct record_origin);
    *record = (struct perf_record){kind, origin.time_ns, origin.pid, origin.tid};

    /* In these, the thread that acted need not be the one that it acted on. */
    if (kind == PERF_FORK) {
        struct fork_record fork = take(&body, struct fork_record);
        record->pid = fork.pid;
        record->tid = fork.tid;
    } else if (kind == PERF_RENAME) {
        record->pid = take(&body, int32_t);
        record->tid = take(&body, int32_t);
    }
    return true;
}

/* The kernel's frames, then the thread's own. Each part starts with a mark, and then the pc. */
static void take_call_chain(struct record_cursor *cursor, struct snapshot *snapshot)
{
    size_t into_user_part = 0;
    for (uint64_t count = take(cursor, uint64_t); count > 0; count--) {
        uint64_t address = take(cursor, uint64_t);
        into_user_part += into_user_part || address == (uint64_t)PERF_CONTEXT_USER;
        if (into_user_part > 2)
            vector_push(&snapshot->chain.returns, address);
        else if (!into_user_part && address < (uint64_t)PERF_CONTEXT_MAX)
            vector_push(&snapshot->kernel.addresses, address);
    }
}

/* The room that was set aside, the bytes, and how many of them are real. */
static void take_stack_bytes(struct record_cursor *cursor, struct snapshot *snapshot)
{
    uint64_t room = take(cursor, uint64_t);
    struct record_cursor tail = *cursor;
    tail.position += room;
    uint64_t size = room ? take(&tail, uint64_t) : 0;
    snapshot->windows[0] =
        (struct memory_span){snapshot->call.sp, size, buffer_reserve(&snapshot->storage, size + 1)};
    take_bytes(cursor, size, snapshot->windows[0].bytes);
    snapshot->window_count = 1;
    snapshot->depth = room;
    snapshot->can_go_deeper = true;
}

bool perf_event_read_sample(const struct perf_event *event, struct snapshot *snapshot)
{
    const struct arch *arch = snapshot->arch;
    struct record_cursor cursor = oldest_record(event);
    cursor.position += sizeof(struct record_origin);
    kernel_stack_clear(&snapshot->kernel);
    snapshot->chain.returns.count = 0;
    if (event->sample_type & PERF_SAMPLE_CALLCHAIN)
        take_call_chain(&cursor, snapshot);
    if (take(&cursor, uint64_t) != PERF_SAMPLE_REGS_ABI_64)
        return false;

    uint64_t values[MOST_REGISTERS];
    take_bytes(&cursor, (size_t)__builtin_popcountll(arch->perf_register_mask) * sizeof *values,
               values);
    registers_from_perf(arch, values, &snapshot->registers);
    snapshot->chain.first_record = snapshot->registers.values[arch->fp];
    snapshot->call = (struct blocked_call){.number = NOT_IN_A_SYSCALL,
                                           .sp = snapshot->registers.values[arch->sp],
                                           .pc = snapshot->registers.values[arch->pc]};
    if (event->sample_type & PERF_SAMPLE_STACK_USER)
        take_stack_bytes(&cursor, snapshot);
    return true;
}

/* The string that fills the rest of the record. */
static struct str take_text(struct record_cursor *cursor, struct buffer *storage)
{
    size_t size = cursor->end - cursor->position;
    char *text = buffer_reserve(storage, size + 1);
    take_bytes(cursor, size, text);
    text[size] = '\0';
    return str_of(text);
}

void perf_event_read_details(const struct perf_event *event, struct perf_details *details)
{
    struct record_cursor cursor = oldest_record(event);
    enum perf_record_kind kind = kind_of(cursor.header);
    if (kind == PERF_LOST) {
        cursor.position += sizeof(uint64_t);
        details->lost = take(&cursor, uint64_t);
    } else if (kind == PERF_FORK) {
        struct fork_record fork = take(&cursor, struct fork_record);
        details->parent_pid = fork.parent_pid;
        details->parent_tid = fork.parent_tid;
    } else if (kind == PERF_EXEC || kind == PERF_RENAME) {
        cursor.position += 2 * sizeof(int32_t);
        details->text = take_text(&cursor, &details->storage);
    } else if (kind == PERF_MAPPING) {
        struct mapping_record mapped = take(&cursor, struct mapping_record);
        details->text = take_text(&cursor, &details->storage);
        details->mapping = (struct mapping){.start = mapped.start,
                                            .end = mapped.start + mapped.size,
                                            .offset = mapped.inode ? mapped.offset : 0,
                                            .device = makedev(mapped.major, mapped.minor),
                                            .inode = mapped.inode,
                                            .readable = mapped.protection & PROT_READ,
                                            .writable = mapped.protection & PROT_WRITE,
                                            .executable = mapped.protection & PROT_EXEC};
        mapping_set_path(&details->mapping,
                         str_equal(details->text, STR("//anon")) ? STR("") : details->text);
    }
}

void perf_event_advance(struct perf_event *event)
{
    __atomic_store_n(&event->control->data_tail, oldest_record(event).end, __ATOMIC_RELEASE);
}
