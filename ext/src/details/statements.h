/* Remembers the SQL of the statements that mysqli, SQLite3 and pgsql prepare, because those
 * extensions don't give it back when a statement is executed. A statement may be prepared long
 * before a run begins, so this does not depend on a run. */
#pragma once

#include "base/compat.h"

/* The statements of one request. All zeros is an empty set. */
struct statements {
    /* Keyed by a statement's object handle, or for pgsql by "connection:name". */
    HashTable *sql;
};

/* Makes `wrapper` the handler of each builtin that prepares a statement. The wrapper must call
 * statements_prepare(). Call once every module has started. */
void statements_wrap_builtins(zif_handler wrapper);

/* Runs the wrapped builtin, and remembers its SQL if `keep_sql`. Either way it forgets the SQL of
 * an earlier statement with the same handle or name. */
void statements_prepare(struct statements *statements, bool keep_sql, INTERNAL_FUNCTION_PARAMETERS);

/* Call at the end of each request. */
void statements_forget(struct statements *statements);

/* The SQL that the call in `frame` executes, or NULL. The first function is for a statement that
 * is $this or the first argument, and the second for pgsql's named statements. */
const zend_string *statements_find_object(struct statements *statements, zend_execute_data *frame);
const zend_string *statements_find_named(struct statements *statements, zend_execute_data *frame);
