/* Hides the differences between PHP versions, from 8.0 to 8.5. */
#pragma once

#include <php.h>
#include <zend_extensions.h>
#include <zend_observer.h>

#include <stdbool.h>
#include <stdint.h>

#if PHP_VERSION_ID < 80000
#error "xhprof needs PHP 8.0 or later"
#endif

/* Whether the observer API reports calls of builtins. Where it doesn't, see builtins.h. */
#define COMPAT_OBSERVES_BUILTINS (PHP_VERSION_ID >= 80200)

/* A builtin's run-time cache, or NULL if it has none. */
static inline void **compat_builtin_cache(const zend_function *builtin)
{
#if COMPAT_OBSERVES_BUILTINS
    return ZEND_MAP_PTR(builtin->common.run_time_cache) ? RUN_TIME_CACHE(&builtin->common) : NULL;
#else
    (void)builtin;
    return NULL;
#endif
}

#if PHP_VERSION_ID >= 80200
/* Whether the function lives until the request ends, so that it can be passed to compat_observe()
 * at any later time. Closures, files, and the builtins that PDO drivers create at run time may be
 * freed earlier. */
static inline bool compat_can_observe_later(const zend_function *function)
{
    if (!function->common.function_name || (function->common.fn_flags & ZEND_ACC_CLOSURE))
        return false;
    return ZEND_USER_CODE(function->type) ||
           ZEND_MAP_PTR_IS_OFFSET(function->common.run_time_cache);
}

static inline void compat_observe(zend_function *function, zend_observer_fcall_handlers handlers)
{
    zend_observer_add_begin_handler(function, handlers.begin);
    zend_observer_add_end_handler(function, handlers.end);
}
#else
#define compat_can_observe_later(function) false
#define compat_observe(function, handlers) ((void)0)
#endif

/* Reserves a word in every builtin's run-time cache, and returns its index. Before PHP 8.4,
 * reserving `user_slot` in user code has reserved the same index in builtins. */
static inline int compat_reserve_builtin_slot(const char *module, int user_slot)
{
#if PHP_VERSION_ID >= 80400
    (void)user_slot;
    return zend_get_internal_function_extension_handle(module);
#else
    (void)module;
    return user_slot;
#endif
}

#if PHP_VERSION_ID >= 80200
#define COMPAT_EVAL_PARAMETERS \
    zend_string *source, const char *description, zend_compile_position at
#define COMPAT_EVAL_ARGUMENTS source, description, at
#else
#define COMPAT_EVAL_PARAMETERS zend_string *source, const char *description
#define COMPAT_EVAL_ARGUMENTS source, description
#endif

static inline const char *compat_file_name(const zend_file_handle *file)
{
#if PHP_VERSION_ID >= 80100
    return file->filename ? ZSTR_VAL(file->filename) : "";
#else
    return file->filename ? file->filename : "";
#endif
}

/* Both are safe in a signal handler. The first makes the VM call zend_interrupt_function soon. */
#if PHP_VERSION_ID >= 80200
#define compat_interrupt_vm() zend_atomic_bool_store_ex(&EG(vm_interrupt), true)
#define compat_has_timed_out() zend_atomic_bool_load_ex(&EG(timed_out))
#else
#define compat_interrupt_vm() ((void)(EG(vm_interrupt) = 1))
#define compat_has_timed_out() EG(timed_out)
#endif

/* Whether PHP ends the process when a builtin outlasts max_execution_time by `hard_timeout`. */
#if defined(ZEND_SIGNALS) && !defined(ZTS) && !defined(ZEND_MAX_EXECUTION_TIMERS)
#define COMPAT_HAS_HARD_TIMEOUT 1
#else
#define COMPAT_HAS_HARD_TIMEOUT 0
#endif

/* False on the threads of a threaded server, which share their process with other requests. */
static inline bool compat_owns_process(void)
{
#ifdef ZTS
    return tsrm_is_main_thread();
#else
    return true;
#endif
}

#if PHP_VERSION_ID >= 80100
#define COMPAT_ERROR_PARAMETERS int type, zend_string *file, uint32_t line, zend_string *message
#else
#define COMPAT_ERROR_PARAMETERS int type, const char *file, uint32_t line, zend_string *message
#endif

/* The name of an enum's case, or NULL for any other object. */
static inline const zend_string *compat_enum_case(zend_object *object)
{
#if PHP_VERSION_ID >= 80100
    return object->ce->ce_flags & ZEND_ACC_ENUM ? Z_STR_P(OBJ_PROP_NUM(object, 0)) : NULL;
#else
    (void)object;
    return NULL;
#endif
}

/* The address and the length of a PDO statement's SQL, as two arguments. */
#if PHP_VERSION_ID >= 80100
#define COMPAT_PDO_SQL(statement) \
    ZSTR_VAL((statement)->query_string), ZSTR_LEN((statement)->query_string)
#else
#define COMPAT_PDO_SQL(statement) (statement)->query_string, (statement)->query_stringlen
#endif

#if PHP_VERSION_ID >= 80100
#include <zend_fibers.h>

static inline void compat_observe_fibers(void (*on_switch)(zend_fiber_context *from,
                                                           zend_fiber_context *to))
{
    zend_observer_fiber_switch_register(on_switch);
}

/* Whether a switch starts or resumes `to`, rather than returning to it. */
static inline bool compat_fiber_is_entered(const zend_fiber_context *to)
{
    return EG(active_fiber) && to == &EG(active_fiber)->context;
}

static inline bool compat_fiber_has_ended(const zend_fiber_context *fiber)
{
    return fiber->status == ZEND_FIBER_STATUS_DEAD;
}
#else
typedef struct compat_no_fiber zend_fiber_context;
#define compat_observe_fibers(on_switch) ((void)(on_switch))
#define compat_fiber_is_entered(to) false
#define compat_fiber_has_ended(fiber) true
#endif

/* The builtin that the instruction calls without making a frame for it, or NULL. */
static inline const zend_function *compat_frameless_builtin(const zend_op *op)
{
#if PHP_VERSION_ID >= 80400
    return ZEND_OP_IS_FRAMELESS_ICALL(op->opcode) ? ZEND_FLF_FUNC(op) : NULL;
#else
    (void)op;
    return NULL;
#endif
}

#if PHP_VERSION_ID >= 80400
static inline bool compat_is_get_hook(const zend_function *function)
{
    return function->type == ZEND_USER_FUNCTION && function->common.prop_info &&
           function->common.num_args == 0;
}

/* Once an instruction has called a property's get hook, PHP caches a shortcut for it that bypasses
 * observers. This clears the class in the cache entry of the instruction that `reader` is at. Its
 * next use is then a cache miss, which is always safe. */
static inline void compat_clear_property_cache(const zend_execute_data *reader)
{
    if (!reader || !reader->func || !ZEND_USER_CODE(reader->func->type))
        return;
    const zend_op *op = reader->opline;
    if ((size_t)(op - reader->func->op_array.opcodes) >= reader->func->op_array.last ||
        op->op2_type != IS_CONST)
        return;
    static const uint8_t reads[] = {
        ZEND_FETCH_OBJ_R,        ZEND_FETCH_OBJ_W,     ZEND_FETCH_OBJ_RW, ZEND_FETCH_OBJ_IS,
        ZEND_FETCH_OBJ_FUNC_ARG, ZEND_FETCH_OBJ_UNSET, ZEND_PRE_INC_OBJ,  ZEND_PRE_DEC_OBJ,
        ZEND_POST_INC_OBJ,       ZEND_POST_DEC_OBJ,
    };
    if (op->opcode == ZEND_ASSIGN_OBJ_OP)
        op++;
    else if (!memchr(reads, op->opcode, sizeof reads))
        return;
    reader->run_time_cache[(op->extended_value & ~ZEND_FETCH_OBJ_FLAGS) / sizeof(void *)] = NULL;
}
#else
#define compat_is_get_hook(function) false
#define compat_clear_property_cache(reader) ((void)0)
#endif
