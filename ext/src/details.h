/* The builtins whose query or URL joins their name, as in `PDO::query#SELECT ?`. */
#pragma once

#include "buffer.h"

struct detail;

/* NULL for every other builtin. */
const struct detail *detail_find(const zend_string *name);

/* Appends `#` and the text of the call that is beginning in `frame`, as far as
 * xhprof.collect_additional_info allows. False if there is none to be had without running the
 * program's code. */
bool detail_append(const struct detail *detail, zend_execute_data *frame, struct buffer *name);

/* A call's argument, counted from 0, or from -1 for the last. NULL unless it has that type. */
zval *detail_argument(zend_execute_data *frame, int position, int type);
