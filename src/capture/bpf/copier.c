#include "capture/bpf/copier.h"

#include <sys/mman.h>

#include "capture/bpf/shared.h"

_Static_assert(MOST_STACK_WINDOWS == 1 + MOST_OTHER_STACKS, "one window for each stack");

/* The first piece that could reach `address`. */
static size_t first_piece_near(const struct copier *copier, uint64_t address)
{
    size_t low = 0, high = copier->pieces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (copier->pieces.items[middle].address + LARGEST_PLANNED_COPY <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void overlay_pieces(const struct copier *copier, const struct memory_span *span)
{
    uint64_t span_end = span->address + span->size;
    for (size_t i = first_piece_near(copier, span->address); i < copier->pieces.count; i++) {
        const struct memory_span *piece = &copier->pieces.items[i];
        if (piece->address >= span_end)
            return;
        uint64_t start = piece->address > span->address ? piece->address : span->address;
        uint64_t end =
            piece->address + piece->size < span_end ? piece->address + piece->size : span_end;
        if (start < end)
            memcpy((char *)span->bytes + (start - span->address),
                   (const char *)piece->bytes + (start - piece->address), end - start);
    }
}

/* What was copied is read as it was then, and all else as it is now. */
static size_t read_instant(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct copier *copier = container_of(memory, struct copier, instant);
    size_t size = copier->live.memory.read(&copier->live.memory, spans, count);
    for (size_t i = 0; i < count; i++)
        overlay_pieces(copier, &spans[i]);
    return size;
}

bool copier_load(struct copier *copier)
{
    if (copier->area || !loaded_bpf_load(&copier->program, BPF_COPY_MEMORY))
        return copier->area;
    void *area = mmap(NULL, sizeof *copier->area, PROT_READ | PROT_WRITE, MAP_SHARED,
                      copier->program.map_fd, 0);
    if (area == MAP_FAILED) {
        loaded_bpf_deinit(&copier->program);
        copier->program.failure = "BPF's memory can't be mapped";
        return false;
    }
    copier->area = area;
    copier->instant.read = read_instant;
    return true;
}

void copier_deinit(struct copier *copier)
{
    if (copier->area)
        munmap(copier->area, sizeof *copier->area);
    loaded_bpf_deinit(&copier->program);
    vector_deinit(&copier->pieces);
}

static struct stack_window window_around(const struct maps *maps, uint64_t address, uint64_t below)
{
    const struct mapping *mapping = maps_find(maps, address);
    if (!mapping)
        return (struct stack_window){.start = address};
    uint64_t start = address - mapping->start < below ? mapping->start : address - below;
    return (struct stack_window){start, mapping->start, mapping->end};
}

void copier_request(struct copier *copier, const struct capture *capture)
{
    const struct arch *arch = capture->snapshot->arch;
    const struct stack_plan *plan = capture->plan;
    struct copy_area *area = copier->area;
    size_t depth = stack_plan_depth(plan);
    area->sp_offset = (uint32_t)arch->regset_sp_offset;
    area->red_zone = (uint32_t)arch->red_zone;
    area->depth = depth < DEEPEST_STACK_COPY ? (uint32_t)depth : DEEPEST_STACK_COPY;
    area->window_count = 1 + (uint32_t)stack_plan_other_stacks(plan);
    area->windows[0] = window_around(capture->maps, capture->history->last_sp, 0);
    for (size_t i = 1; i < area->window_count; i++)
        area->windows[i] =
            window_around(capture->maps, plan->other_stacks[i - 1], OTHER_STACK_SLACK);
    area->plan = (struct copy_plan){0};
    if (capture->companion)
        capture->companion->plan(capture, &area->plan);
    area->used = 0;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct memory_span *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

void copier_finish(struct copier *copier, struct capture *capture)
{
    struct copy_area *area = copier->area;
    struct snapshot *snapshot = capture->snapshot;
    snapshot->window_count = copier->pieces.count = 0;
    snapshot->depth = area->depth;
    snapshot->can_go_deeper = area->depth < DEEPEST_STACK_COPY;
    for (size_t offset = 0; offset < area->used;) {
        struct copied_piece piece;
        memcpy(&piece, area->pieces + offset, sizeof piece);
        struct memory_span span = {piece.address, piece.size, area->pieces + offset + sizeof piece};
        if (snapshot->window_count < area->window_count)
            snapshot->windows[snapshot->window_count++] = span;
        else
            vector_push(&copier->pieces, span);
        offset += sizeof piece + (piece.size + 7) / 8 * 8;
    }
    if (!capture->companion)
        return;
    vector_sort(&copier->pieces, compare_pieces);
    live_memory_init(&copier->live, capture->probe->tid);
    capture->companion->read_copy(capture, area->plan_failed ? NULL : &copier->instant);
}
