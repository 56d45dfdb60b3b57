/* Where a build of PHP keeps what is read from it: offsets of members, sizes and constants.
 * scripts/xhstack-php-layout says what each stands for in PHP's headers. */
#pragma once

#include "base/error.h"
#include "base/str.h"

/* What stacks and requests need. Every layout has these. */
#define PHP_STACK_FIELDS(X)       \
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

/* Values, and the frames' variables. */
#define PHP_VALUE_FIELDS(X)          \
    X(value_size)                    \
    X(value_type_indirect)           \
    X(reference_value)               \
    X(resource_id)                   \
    X(resource_data)                 \
    X(stream_resource)               \
    X(stream_path)                   \
    X(table_size)                    \
    X(table_flags)                   \
    X(table_mask)                    \
    X(table_slots)                   \
    X(table_used)                    \
    X(table_count)                   \
    X(table_capacity)                \
    X(table_flag_packed)             \
    X(table_flag_uninitialized)      \
    X(table_packed_slot_size)        \
    X(bucket_size)                   \
    X(bucket_index)                  \
    X(bucket_key)                    \
    X(object_handle)                 \
    X(object_class)                  \
    X(object_handlers)               \
    X(object_properties)             \
    X(object_slots)                  \
    X(handlers_offset)               \
    X(closure_function)              \
    X(class_type)                    \
    X(class_parent)                  \
    X(class_flags)                   \
    X(class_slot_count)              \
    X(class_slot_properties)         \
    X(class_properties)              \
    X(class_constructor)             \
    X(class_type_builtin)            \
    X(class_flag_enum)               \
    X(property_offset)               \
    X(property_flags)                \
    X(property_name)                 \
    X(property_class)                \
    X(property_flag_static)          \
    X(function_parameter_count)      \
    X(function_parameters)           \
    X(function_attributes)           \
    X(function_variable_count)       \
    X(function_variables)            \
    X(function_temporary_count)      \
    X(function_flag_variadic)        \
    X(function_flag_user_parameters) \
    X(parameter_size)                \
    X(parameter_name)                \
    X(builtin_names_are_c_strings)   \
    X(attribute_name)                \
    X(attribute_target)              \
    X(frame_slots)                   \
    X(frame_argument_count)          \
    X(frame_symbols)                 \
    X(frame_named_arguments)         \
    X(frame_flag_this)               \
    X(frame_flag_symbols)            \
    X(frame_flag_named_arguments)    \
    X(executor_symbols)

/* The memory manager. */
#define PHP_MEMORY_FIELDS(X) \
    X(chunk_size)            \
    X(chunk_heap)            \
    X(chunk_next)            \
    X(heap_used)             \
    X(heap_peak)             \
    X(heap_free_slots)       \
    X(heap_mapped)           \
    X(heap_limit)            \
    X(heap_huge_blocks)      \
    X(heap_main_chunk)

/* Where a walk of the heap starts. */
#define PHP_ROOT_FIELDS(X)         \
    X(executor_objects)            \
    X(executor_object_count)       \
    X(executor_functions)          \
    X(executor_classes)            \
    X(executor_constants)          \
    X(executor_resources)          \
    X(executor_error_handler)      \
    X(executor_error_handlers)     \
    X(executor_exception_handler)  \
    X(executor_exception_handlers) \
    X(compiler_arena)              \
    X(compiler_strings)            \
    X(compiler_map)                \
    X(compiler_map_count)          \
    X(map_pointers_are_direct)     \
    X(basic_shutdown_functions)    \
    X(output_handlers)             \
    X(arena_previous)              \
    X(stack_page_previous)         \
    X(string_flag_interned)        \
    X(class_size)                  \
    X(class_methods)               \
    X(class_constants)             \
    X(class_statics)               \
    X(function_statics)            \
    X(function_own_cache)          \
    X(function_flag_fake_closure)  \
    X(frame_pending_call)          \
    X(frame_flag_owns_this)        \
    X(frame_flag_closure)          \
    X(class_mutable_data)          \
    X(mutable_data_constants)      \
    X(fiber_frame)

#define PHP_PDO_FIELDS(X)       \
    X(pdo_statement_object)     \
    X(pdo_statement_connection) \
    X(pdo_statement_query)      \
    X(pdo_query_is_c_string)    \
    X(pdo_object)               \
    X(pdo_connection)           \
    X(pdo_connection_driver)    \
    X(pdo_driver_name)

/* A layout has all fields of a group or none, so that an older file still serves for what it knew.
 * Once released, a group never gains a field. The first of its fields is never 0. */
#define PHP_LAYOUT_GROUPS(GROUP)            \
    GROUP(LAYOUT_STACKS, PHP_STACK_FIELDS)  \
    GROUP(LAYOUT_VALUES, PHP_VALUE_FIELDS)  \
    GROUP(LAYOUT_MEMORY, PHP_MEMORY_FIELDS) \
    GROUP(LAYOUT_ROOTS, PHP_ROOT_FIELDS)    \
    GROUP(LAYOUT_PDO, PHP_PDO_FIELDS)

enum layout_group {
#define NAME(group, FIELDS) group,
    PHP_LAYOUT_GROUPS(NAME)
#undef NAME
};

struct php_layout {
#define DECLARE(name) uint32_t name;
#define DECLARE_GROUP(group, FIELDS) FIELDS(DECLARE)
    PHP_LAYOUT_GROUPS(DECLARE_GROUP)
#undef DECLARE_GROUP
#undef DECLARE
};

/* The size limit for any of PHP's structs that is copied whole. */
enum { PHP_LARGEST_STRUCT = 4096 };

/* The built-in layout for a build, or NULL. */
const struct php_layout *php_layout_find(uint32_t api, bool debug);

bool php_layout_has(const struct php_layout *layout, enum layout_group group);

void php_layout_drop(struct php_layout *layout, enum layout_group group);

/* Says that `feature` needs a newer layout file, and how to make one. */
struct error *php_layout_lacks(const char *feature) MUST_USE;

/* Fails like that without the group. */
struct error *php_layout_require(const struct php_layout *layout, enum layout_group group,
                                 const char *feature) MUST_USE;

/* From lines of "name = value", as xhstack-php-layout prints them. */
struct error *php_layout_parse(struct str text, struct php_layout *layout) MUST_USE;
struct error *php_layout_load(const char *path, struct php_layout *layout) MUST_USE;
