/* Where a build of PHP keeps what is read from it: offsets of members, sizes and constants.
 * scripts/xhstack-php-layout says what each stands for in PHP's headers. */
#pragma once

#include "base/error.h"
#include "base/str.h"

#define PHP_LAYOUT_FIELDS(X)      \
    X(api)                        \
    X(debug)                      \
    X(thread_safe)                \
    X(executor_frame)             \
    X(executor_stack_page)        \
    X(executor_stack_top)         \
    X(executor_stack_end)         \
    X(executor_active)            \
    X(sapi_name)                  \
    X(request_context)            \
    X(request_method)             \
    X(request_script)             \
    X(request_uri)                \
    X(request_started)            \
    X(request_time)               \
    X(frame_size)                 \
    X(frame_op)                   \
    X(frame_function)             \
    X(frame_this)                 \
    X(frame_flags)                \
    X(frame_caller)               \
    X(frame_cache)                \
    X(frame_flag_top)             \
    X(frame_flag_generator)       \
    X(function_size)              \
    X(function_type)              \
    X(function_flags)             \
    X(function_name)              \
    X(function_class)             \
    X(function_handler)           \
    X(function_ops)               \
    X(function_op_count)          \
    X(function_file)              \
    X(function_first_line)        \
    X(function_last_line)         \
    X(function_cache)             \
    X(function_type_builtin)      \
    X(function_type_user)         \
    X(function_type_eval)         \
    X(function_flag_closure)      \
    X(function_flag_trampoline)   \
    X(class_name)                 \
    X(string_length)              \
    X(string_bytes)               \
    X(value_string)               \
    X(value_type)                 \
    X(value_type_string)          \
    X(generator_frame)            \
    X(generator_delegate)         \
    X(generator_placeholder)      \
    X(op_size)                    \
    X(op_code)                    \
    X(op_line)                    \
    X(op_operand)                 \
    X(op_operand_type)            \
    X(op_operand_constant)        \
    X(op_new)                     \
    X(op_init_fcall)              \
    X(op_init_fcall_by_name)      \
    X(op_init_ns_fcall_by_name)   \
    X(op_init_method_call)        \
    X(op_init_static_method_call) \
    X(op_init_dynamic_call)       \
    X(op_init_user_call)          \
    X(op_do_fcall)                \
    X(op_do_fcall_by_name)        \
    X(op_do_icall)                \
    X(op_do_ucall)                \
    X(op_return)

struct php_layout {
#define DECLARE(name) uint32_t name;
    PHP_LAYOUT_FIELDS(DECLARE)
#undef DECLARE
};

/* The size limit for any of PHP's structs that is copied whole. */
enum { PHP_LARGEST_STRUCT = 4096 };

/* The built-in layout for a build, or NULL. */
const struct php_layout *php_layout_find(uint32_t api, bool debug);

/* From lines of "name = value", as xhstack-php-layout prints them. */
struct error *php_layout_parse(struct str text, struct php_layout *layout) MUST_USE;
struct error *php_layout_load(const char *path, struct php_layout *layout) MUST_USE;
