/* A descriptor lies just above its thread's stack, begins with its own address, and is linked with
 * all the others in a ring. */
#include "process/musl_threads.h"

#include "process/probe.h"
#include "process/task.h"

enum { STEP = 4096, DEEPEST_STACK = 128 * 1024, MOST_STACKS = 16, MOST_THREADS = 1 << 16 };
enum { LARGEST_DESCRIPTOR = 512, TLS_BELOW = 0, TLS_ABOVE };

/* Which words of a descriptor of musl 1.2 hold what. The previous one comes before the next. */
static const struct shape {
    size_t next, tid;
} shapes[] = {[TLS_BELOW] = {3, 6}, [TLS_ABOVE] = {2, 4}};

struct descriptor {
    uint64_t words[7];
};

static bool read_descriptor(struct memory *memory, uint64_t address, struct descriptor *descriptor)
{
    return memory_read(memory, address, sizeof *descriptor, descriptor) &&
           descriptor->words[0] == address;
}

static bool read_next(struct memory *memory, const struct descriptor *this, struct shape shape,
                      struct descriptor *next)
{
    return read_descriptor(memory, this->words[shape.next], next) &&
           next->words[shape.next - 1] == this->words[0];
}

uint64_t musl_descriptor_below(struct memory *memory, uint64_t tls)
{
    struct descriptor this, next;
    for (uint64_t address = tls - sizeof this; tls - address <= LARGEST_DESCRIPTOR;
         address -= sizeof address)
        if (read_descriptor(memory, address, &this) &&
            read_next(memory, &this, shapes[TLS_ABOVE], &next))
            return address;
    return 0;
}

static void walk_ring(struct memory *memory, uint64_t first, struct shape shape,
                      musl_thread_list *threads)
{
    struct descriptor this, next;
    if (!read_descriptor(memory, first, &this))
        return;
    while (threads->count < MOST_THREADS && read_next(memory, &this, shape, &next)) {
        vector_push(threads, (struct musl_thread){(pid_t)this.words[shape.tid], this.words[0]});
        if (next.words[0] == first)
            return;
        this = next;
    }
}

static void search_stack(struct memory *memory, uint64_t sp, musl_thread_list *threads)
{
    uint64_t words[STEP / sizeof(uint64_t)];
    for (uint64_t page = sp - sp % STEP;
         page < sp + DEEPEST_STACK && memory_read(memory, page, sizeof words, words);
         page += STEP) {
        for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
            if (words[i] != page + i * sizeof *words)
                continue;
            for (size_t shape = 0; shape < ARRAY_SIZE(shapes) && !threads->count; shape++)
                walk_ring(memory, words[i], shapes[shape], threads);
            /* An empty list of the program's own can look like a ring of one. */
            if (threads->count > 1)
                return;
            threads->count = 0;
        }
    }
}

void musl_list_threads(pid_t pid, struct memory *memory, musl_thread_list *threads)
{
    pid_list tids = {0};
    task_list_threads(pid, &tids);
    for (size_t i = 0, stacks = 0; i < tids.count && stacks < MOST_STACKS && !threads->count; i++) {
        struct probe probe;
        struct blocked_call call;
        probe_init(&probe, pid, tids.items[i]);
        if (probe.tid != pid && probe_call(&probe, &call) == THREAD_BLOCKED) {
            search_stack(memory, call.sp, threads);
            stacks++;
        }
        probe_rest(&probe);
    }
    vector_deinit(&tids);
}
