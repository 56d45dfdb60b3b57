#include "details/statements.h"

#include "base/buffer.h"
#include "base/builtins.h"
#include "details/arguments.h"

/* Statement objects need no limit, because PHP reuses their handles. But a program can go on making
 * new names for ever. */
enum { MAX_STATEMENTS_WITH_NAMES = 10000 };

/* Where the new statement is: in the return value, in the receiver, or under a name. */
enum statement_place { IN_RESULT, IN_RECEIVER, IN_NAME };

/* The builtins that prepare a statement. The SQL is the last argument of each. */
static struct preparer {
    const char *class, *function;
    enum statement_place place;
    const zend_function *builtin;
    zif_handler original;
} preparers[] = {
    {"mysqli", "prepare", .place = IN_RESULT},
    {"mysqli_stmt", "prepare", .place = IN_RECEIVER},
    {"mysqli_stmt", "__construct", .place = IN_RECEIVER},
    {NULL, "mysqli_prepare", .place = IN_RESULT},
    {NULL, "mysqli_stmt_prepare", .place = IN_RECEIVER},
    {"sqlite3", "prepare", .place = IN_RESULT},
    {NULL, "pg_prepare", .place = IN_NAME},
    {NULL, "pg_send_prepare", .place = IN_NAME},
};

/* $this in a method, or the first argument in the procedural form of that method. */
static const zval *receiver_of(zend_execute_data *frame)
{
    return Z_TYPE(frame->This) == IS_OBJECT ? &frame->This : call_argument(frame, 0, IS_OBJECT);
}

/* Both pg_prepare() and pg_execute() take an optional connection, the statement's name, and one
 * more argument. */
static bool make_name_key(zend_execute_data *frame, struct buffer *key)
{
    const zval *name = call_argument(frame, -2, IS_STRING);
    const zval *object = call_argument(frame, -3, IS_OBJECT);
    const zval *resource = call_argument(frame, -3, IS_RESOURCE);
    if (!name)
        return false;
    if (object || resource)
        buffer_append_integer(key,
                              object ? (int64_t)Z_OBJ_HANDLE_P(object) : Z_RES_HANDLE_P(resource));
    buffer_append_byte(key, ':');
    buffer_append_string(key, Z_STR_P(name));
    return true;
}

static void free_sql(zval *entry)
{
    pefree(Z_PTR_P(entry), true);
}

static HashTable *table_of(struct statements *statements)
{
    if (!statements->sql) {
        statements->sql = pemalloc(sizeof(HashTable), true);
        zend_hash_init(statements->sql, 0, NULL, free_sql, true);
    }
    return statements->sql;
}

static zend_string *copy_sql(zend_execute_data *frame)
{
    const zval *sql = call_argument(frame, -1, IS_STRING);
    if (!sql)
        return NULL;
    return zend_string_init(Z_STRVAL_P(sql), Z_STRLEN_P(sql), true);
}

static void remember_object(struct statements *statements, bool keep_sql, zend_execute_data *frame,
                            const zval *statement)
{
    if (!statement || Z_TYPE_P(statement) != IS_OBJECT)
        return;
    zend_hash_index_del(table_of(statements), Z_OBJ_HANDLE_P(statement));
    zend_string *sql = keep_sql ? copy_sql(frame) : NULL;
    if (sql)
        zend_hash_index_add_ptr(table_of(statements), Z_OBJ_HANDLE_P(statement), sql);
}

static void remember_named(struct statements *statements, bool keep_sql, zend_execute_data *frame)
{
    struct buffer key = {0};
    if (!make_name_key(frame, &key))
        return;
    zend_hash_str_del(table_of(statements), key.bytes, key.length);
    bool has_room = zend_hash_num_elements(table_of(statements)) < MAX_STATEMENTS_WITH_NAMES;
    zend_string *sql = keep_sql && has_room ? copy_sql(frame) : NULL;
    if (sql)
        zend_hash_str_add_ptr(table_of(statements), key.bytes, key.length, sql);
    buffer_deinit(&key);
}

/* The function that is called may be a copy of the builtin, made for a subclass or a closure, so
 * its address can't be compared. */
static const struct preparer *preparer_of(const zend_function *function)
{
    const struct preparer *preparer = preparers;
    while (!preparer->builtin || preparer->builtin->common.arg_info != function->common.arg_info ||
           preparer->builtin->common.function_name != function->common.function_name)
        preparer++;
    return preparer;
}

void statements_prepare(struct statements *statements, bool keep_sql, INTERNAL_FUNCTION_PARAMETERS)
{
    const struct preparer *preparer = preparer_of(execute_data->func);
    preparer->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (!keep_sql && !statements->sql)
        return;
    if (preparer->place != IN_NAME)
        remember_object(statements, keep_sql, execute_data,
                        preparer->place == IN_RESULT ? return_value : receiver_of(execute_data));
    else if (Z_TYPE_P(return_value) > IS_FALSE)
        remember_named(statements, keep_sql, execute_data);
}

void statements_wrap_builtins(zif_handler wrapper)
{
    for (size_t i = 0; i < sizeof preparers / sizeof *preparers; i++) {
        zend_function *builtin = builtins_find(preparers[i].class, preparers[i].function);
        preparers[i].builtin = builtin;
        if (builtin) {
            preparers[i].original = builtin->internal_function.handler;
            builtin->internal_function.handler = wrapper;
        }
    }
}

void statements_forget(struct statements *statements)
{
    if (!statements->sql)
        return;
    zend_hash_destroy(statements->sql);
    pefree(statements->sql, true);
    statements->sql = NULL;
}

const zend_string *statements_find_object(struct statements *statements, zend_execute_data *frame)
{
    const zval *statement = receiver_of(frame);
    return statement ? zend_hash_index_find_ptr(table_of(statements), Z_OBJ_HANDLE_P(statement))
                     : NULL;
}

const zend_string *statements_find_named(struct statements *statements, zend_execute_data *frame)
{
    struct buffer key = {0};
    if (!make_name_key(frame, &key))
        return NULL;
    const zend_string *sql = zend_hash_str_find_ptr(table_of(statements), key.bytes, key.length);
    buffer_deinit(&key);
    return sql;
}
