#include "slots.h"

struct slots slots_of_owner[OWNER_COUNT];

void slots_startup(void)
{
    for (enum run_owner owner = 0; owner < OWNER_COUNT; owner++) {
        int user = zend_get_op_array_extension_handle("xhprof");
        slots_of_owner[owner] = (struct slots){
            .owner = owner,
            .user = user,
            .builtin = compat_reserve_builtin_slot("xhprof", user),
        };
    }
}
