/* Runs in the timer interrupt that takes a perf sample of one thread. The thread stands still for
 * that long, so all that is copied here is of the same instant as the sample's registers. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "capture/bpf/shared.h"

/* The kernel lets only programs with such a licence call these helpers. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum { PAGE = 4096, MOST_NODES = 1 << 17 };
enum { GO_ON, DONE }; /* what a step tells bpf_loop */

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct copy_area));
} copy_area SEC(".maps");

/* The verifier takes a loop's steps for independent, so what they pass on is kept in a map. */
struct {
    __u64 address, end; /* of the next page or node */
    __u64 last_pointee;
    __u32 skips_holes;
} cursor;

static struct copy_area *the_area(void)
{
    return bpf_map_lookup_elem(&copy_area, &(__u32){0});
}

/* Room for a piece's header and one copy; NULL past the area's end. */
static __always_inline void *room_at(struct copy_area *area, __u64 offset)
{
    barrier_var(offset);
    if (offset > COPY_AREA_BYTES)
        return NULL;
    barrier_var(offset); /* Linux 6.1 refuses a sum that the compiler has moved before the check */
    return area->pieces + offset;
}

static __always_inline long copy(void *to, __u64 address, __u64 size)
{
    barrier_var(size);
    return size <= LARGEST_PLANNED_COPY ? bpf_probe_read_user(to, size, (void *)address) : -1;
}

/* An interrupt can't wait for a page that isn't in memory, and gets zeroes. In a known stack that
 * is an untouched part of a large frame; elsewhere it is taken for the end. */
static long copy_page(__u32 index __attribute__((unused)), void *unused __attribute__((unused)))
{
    struct copy_area *area = the_area();
    void *room = area ? room_at(area, area->used) : NULL;
    if (!room || cursor.address >= cursor.end)
        return DONE;
    __u64 size = PAGE - cursor.address % PAGE;
    if (size > cursor.end - cursor.address)
        size = cursor.end - cursor.address;
    if (copy(room, cursor.address, size) != 0 && !cursor.skips_holes)
        return DONE;
    area->used += size;
    cursor.address += size;
    return GO_ON;
}

static __always_inline void copy_window(struct copy_area *area, const struct stack_window *window,
                                        __u64 start)
{
    struct copied_piece *piece = room_at(area, area->used);
    if (!piece)
        return;
    cursor.skips_holes = start >= window->low && start < window->high;
    cursor.address = start &= ~7ULL;
    cursor.end = start + area->depth;
    if (cursor.skips_holes && cursor.end > window->high)
        cursor.end = window->high;
    area->used += sizeof *piece;
    bpf_loop(DEEPEST_STACK_COPY / PAGE + 1, copy_page, NULL, 0);
    *piece = (struct copied_piece){start, cursor.address - start};
}

static __always_inline int copy_piece(struct copy_area *area, __u64 address, __u64 size)
{
    struct copied_piece *piece = room_at(area, area->used);
    if (!address || !size)
        return 0;
    if (!piece || copy(piece + 1, address, size) != 0) {
        area->plan_failed = 1;
        return -1;
    }
    *piece = (struct copied_piece){address, size};
    area->used += sizeof *piece + ((size + 7) & ~7ULL);
    return 0;
}

/* 0 if it can't be read. */
static __always_inline __u64 read_pointer(__u64 address)
{
    __u64 pointer;
    bpf_probe_read_user(&pointer, sizeof pointer, (void *)address);
    return pointer;
}

static long copy_node(__u32 index __attribute__((unused)), void *unused __attribute__((unused)))
{
    struct copy_area *area = the_area();
    __u64 node = cursor.address;
    if (!area || !node || copy_piece(area, node, area->plan.list.node_size) != 0)
        return DONE;
    __u64 pointee = read_pointer(node + area->plan.list.pointer_offset);
    if (pointee != cursor.last_pointee &&
        copy_piece(area, pointee, area->plan.list.pointee_size) != 0)
        return DONE;
    cursor.last_pointee = pointee;
    cursor.address = read_pointer(node + area->plan.list.next_offset);
    return GO_ON;
}

SEC("perf_event")
int copy_memory(void *context __attribute__((unused)))
{
    struct copy_area *area = the_area();
    if (!area)
        return 1;
    __u64 sp;
    char *registers = (char *)bpf_task_pt_regs(bpf_get_current_task_btf());
    /* The verifier allows no variable offset from that pointer, but does from a copy of it. */
    __u64 address;
    bpf_probe_read_kernel(&address, sizeof address, &registers);
    bpf_probe_read_kernel(&sp, sizeof sp, (void *)(address + area->sp_offset));

    area->used = area->plan_failed = 0;
    copy_window(area, &area->windows[0], sp - area->red_zone);
    for (__u32 i = 1; i < MOST_STACK_WINDOWS; i++)
        if (i < area->window_count)
            copy_window(area, &area->windows[i], area->windows[i].start);

    for (__u32 i = 0; i < COPY_PLAN_RANGES; i++)
        copy_piece(area, area->plan.ranges[i].address, area->plan.ranges[i].size);
    cursor.last_pointee = 0;
    cursor.address = area->plan.list.head ? read_pointer(area->plan.list.head) : 0;
    bpf_loop(MOST_NODES, copy_node, NULL, 0);
    if (cursor.address)
        area->plan_failed = 1;
    return 1; /* the kernel goes on to write the sample */
}
