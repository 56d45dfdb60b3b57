#include "base/builtins.h"

struct wrapped_builtins wrapped_builtins;

zend_function *builtins_find(const char *class_name, const char *name)
{
    const HashTable *functions = CG(function_table);
    if (class_name) {
        const zend_class_entry *class =
            zend_hash_str_find_ptr(CG(class_table), class_name, strlen(class_name));
        if (!class)
            return NULL;
        functions = &class->function_table;
    }
    zend_function *function = zend_hash_str_find_ptr(functions, name, strlen(name));
    return function && function->type == ZEND_INTERNAL_FUNCTION ? function : NULL;
}

typedef void visitor(zend_function *builtin, void *context);

static void visit_table(HashTable *functions, visitor *visit, void *context)
{
    zend_function *function;
    ZEND_HASH_FOREACH_PTR (functions, function) {
        if (function->type == ZEND_INTERNAL_FUNCTION && function->internal_function.handler)
            visit(function, context);
    }
    ZEND_HASH_FOREACH_END();
}

void builtins_visit(visitor *visit, void *context)
{
    visit_table(CG(function_table), visit, context);
    zend_class_entry *class;
    ZEND_HASH_FOREACH_PTR (CG(class_table), class) {
        visit_table(&class->function_table, visit, context);
    }
    ZEND_HASH_FOREACH_END();
}

static void wrap(zend_function *function, void *context)
{
    builtin_filter *is_wanted = *(builtin_filter **)context;
    struct wrapped_builtins *wrapped = &wrapped_builtins;
    zend_internal_function *builtin = &function->internal_function;
    if (builtin->handler == wrapped->wrapper || (is_wanted && !is_wanted(function)))
        return;
    size_t number = ++wrapped->count;
    wrapped->originals =
        safe_perealloc(wrapped->originals, number + 1, sizeof *wrapped->originals, 0, true);
    wrapped->originals[number] = builtin->handler;
    builtin->reserved[wrapped->resource] = (void *)number;
    builtin->handler = wrapped->wrapper;
}

bool builtins_wrap(zif_handler wrapper, builtin_filter *is_wanted)
{
    int resource = zend_get_resource_handle("xhprof");
    if (resource < 0)
        return false;
    wrapped_builtins = (struct wrapped_builtins){.wrapper = wrapper, .resource = resource};
    builtins_visit(wrap, &is_wanted);
    return true;
}

void builtins_shutdown(void)
{
    pefree(wrapped_builtins.originals, true);
    wrapped_builtins = (struct wrapped_builtins){0};
}

/* Goes by the number, not by the handler: another extension may have wrapped our wrapper. */
static zif_handler unwrapped_handler(const zend_function *builtin)
{
    bool has_number = builtins_count() > 0 && builtin_number(builtin) > 0;
    return has_number ? builtin_original(builtin) : builtin->internal_function.handler;
}

void builtins_call_unobserved(zend_function *builtin, const zval *arguments, uint32_t count,
                              zval *result)
{
    zend_execute_data *frame =
        zend_vm_stack_push_call_frame(ZEND_CALL_TOP_FUNCTION, builtin, count, NULL);
    for (uint32_t i = 0; i < count; i++)
        ZVAL_COPY(ZEND_CALL_ARG(frame, i + 1), &arguments[i]);
    ZVAL_NULL(result);

    frame->prev_execute_data = EG(current_execute_data);
    EG(current_execute_data) = frame;
    unwrapped_handler(builtin)(frame, result);
    EG(current_execute_data) = frame->prev_execute_data;

    zend_vm_stack_free_args(frame);
    zend_vm_stack_free_call_frame(frame);
}
