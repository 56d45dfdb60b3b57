#pragma once

#include "base/compat.h"

/* An argument of the call in `frame`, counted from 0, or from -1 for the last. NULL if it is
 * missing. Once a PHP function has begun, this is what the parameter holds now. */
static inline zval *call_argument_of_any_type(const zend_execute_data *frame, int position)
{
    int count = (int)ZEND_CALL_NUM_ARGS(frame);
    if (position < 0)
        position += count;
    if (position < 0 || position >= count)
        return NULL;
    /* A PHP function's undeclared arguments lie after its variables and temporaries. */
    const zend_op_array *code = &frame->func->op_array;
    if (ZEND_USER_CODE(frame->func->type) && position >= (int)code->num_args)
        position += (int)(code->last_var + code->T - code->num_args);
    zval *argument = ZEND_CALL_VAR_NUM(frame, position);
    ZVAL_DEREF(argument);
    return argument;
}

/* The same, but NULL also if the argument does not have that type. */
static inline zval *call_argument(const zend_execute_data *frame, int position, int type)
{
    zval *argument = call_argument_of_any_type(frame, position);
    return argument && Z_TYPE_P(argument) == type ? argument : NULL;
}
