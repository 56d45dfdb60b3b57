#include "builtins.h"

#include "globals.h"
#include "hooks.h"

/* A wrapped builtin has its number in reserved[resource]; copies and heirs of it inherit that. */
static int resource;
static zif_handler *originals;
static size_t count;

static size_t number_of(const zend_function *builtin)
{
    return (size_t)builtin->internal_function.reserved[resource];
}

static zend_never_inline void call_observed(zif_handler original, INTERNAL_FUNCTION_PARAMETERS)
{
    hooks_builtin_begin(execute_data);
    HOOKS_TRY_FINALLY(original(INTERNAL_FUNCTION_PARAM_PASSTHRU), hooks_end(execute_data, NULL));
}

static ZEND_NAMED_FUNCTION(wrapper)
{
    zif_handler original = originals[number_of(execute_data->func)];
    if (XHPROF_G(route) == ROUTE_NOWHERE)
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    else
        call_observed(original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static void wrap_all(HashTable *functions)
{
    zend_internal_function *builtin;
    ZEND_HASH_FOREACH_PTR (functions, builtin) {
        if (builtin->type != ZEND_INTERNAL_FUNCTION || !builtin->handler ||
            builtin->handler == wrapper)
            continue;
        originals = safe_perealloc(originals, count + 1, sizeof *originals, 0, true);
        originals[count] = builtin->handler;
        builtin->reserved[resource] = (void *)count++;
        builtin->handler = wrapper;
    }
    ZEND_HASH_FOREACH_END();
}

bool builtins_wrap(void)
{
    resource = zend_get_resource_handle("xhprof");
    if (resource < 0)
        return false;
    wrap_all(CG(function_table));
    zend_class_entry *class;
    ZEND_HASH_FOREACH_PTR (CG(class_table), class) {
        wrap_all(&class->function_table);
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

void builtins_shutdown(void)
{
    pefree(originals, true);
    originals = NULL;
    count = 0;
}

uintptr_t *builtins_slot(const zend_function *builtin, unsigned owner)
{
    if (builtin->internal_function.handler != wrapper)
        return NULL;
    if (!XHPROF_G(builtin_slots))
        XHPROF_G(builtin_slots) = pecalloc(count * OWNER_COUNT, sizeof(uintptr_t), true);
    return &XHPROF_G(builtin_slots)[number_of(builtin) * OWNER_COUNT + owner];
}
