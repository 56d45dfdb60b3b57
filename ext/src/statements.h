/* Remembers the SQL of statements that mysqli, SQLite3 and pgsql prepare, since they don't give it
 * back. It does so whenever xhprof.collect_additional_info is on, also before a run begins. */
#pragma once

#include "compat.h"

/* Wraps the builtins that prepare. Call once every module has started. */
void statements_install(void);
/* Call at the end of each request. */
void statements_forget(void);

/* The SQL that the call in `frame` executes, or NULL. The first is for a statement that is $this or
 * the first argument, the second for pgsql's named ones. */
const zend_string *statements_find_object(zend_execute_data *frame);
const zend_string *statements_find_named(zend_execute_data *frame);
