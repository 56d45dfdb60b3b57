/* Profiles whole requests, and a worker's jobs, as the xhprof.auto_* settings say, and saves the
 * runs. If anything goes wrong, a line is logged and the request goes on unharmed. */
#pragma once

#include "base/compat.h"

/* From MINIT and MSHUTDOWN. */
void automatic_startup(void);
void automatic_shutdown(void);

/* From RINIT and RSHUTDOWN. Call the second again after that, for a job that has begun since. */
void automatic_begin(void);
void automatic_end(void);

/* What xhprof_job_begin(), xhprof_job_end() and xhprof_label() do. */
void automatic_begin_job(const zend_string *name);
void automatic_end_job(void);
void automatic_label(const zend_string *key, const zend_string *value);
