#pragma once

#include "base/compat.h"

/* An argument of the call in `frame`, counted from 0, or from -1 for the last. NULL if it is
 * missing or does not have that type. */
static inline zval *call_argument(zend_execute_data *frame, int position, int type)
{
    int count = (int)ZEND_CALL_NUM_ARGS(frame);
    if (position < 0)
        position += count;
    if (position < 0 || position >= count)
        return NULL;
    zval *argument = ZEND_CALL_ARG(frame, position + 1);
    ZVAL_DEREF(argument);
    return Z_TYPE_P(argument) == type ? argument : NULL;
}
