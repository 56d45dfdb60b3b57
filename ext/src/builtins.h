/* Sees the calls of builtins on PHP 8.0 and 8.1, whose observer API does not. Each builtin's
 * handler is wrapped, because JIT code bypasses zend_execute_internal. */
#pragma once

#include "compat.h"

/* Call once every module has started. Fails if PHP has no room left for another extension. */
bool builtins_wrap(void);
void builtins_shutdown(void);

/* This thread's word for the builtin (see slots.h), or NULL if it isn't wrapped. */
uintptr_t *builtins_slot(const zend_function *builtin, unsigned owner);
