#include "profile/slots.h"

struct slot_index slots_reserve(void)
{
    int user = zend_get_op_array_extension_handle("xhprof");
    return (struct slot_index){user, compat_reserve_builtin_slot("xhprof", user)};
}

void slots_prepare(struct slots *slots, struct slot_index index)
{
    slots->index = index;
    if (!COMPAT_OBSERVES_BUILTINS && !slots->of_wrapped_builtins)
        slots->of_wrapped_builtins = pecalloc(builtins_count() + 1, sizeof(uintptr_t), true);
}

void slots_deinit(struct slots *slots)
{
    pefree(slots->of_wrapped_builtins, true);
}
