#include "inspect/current_frames.h"

enum { CHECKED_MAPPINGS = 16 };

size_t count_current_frames(struct maps_check *check, pid_t tid, const struct maps *maps,
                            const struct native_stack *stack)
{
    const struct mapping *checked[CHECKED_MAPPINGS];
    size_t checked_count = 0;
    for (size_t i = 0; i < stack->frames.count; i++) {
        uint64_t address = frame_lookup_address(&stack->frames.items[i]);
        bool known = false;
        for (size_t j = 0; j < checked_count && !known; j++)
            known = address >= checked[j]->start && address < checked[j]->end;
        const struct mapping *mapping = known ? NULL : maps_find(maps, address);
        if (!mapping)
            continue;
        if (mapping->inode && !maps_check_holds(check, tid, mapping))
            return i;
        if (checked_count < CHECKED_MAPPINGS)
            checked[checked_count++] = mapping;
    }
    return stack->frames.count;
}
