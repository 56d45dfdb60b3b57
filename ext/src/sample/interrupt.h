/* PHP's VM interrupt: a flag that makes the VM call a function at its next jump, at the start of a
 * function, or after a builtin. It is no signal, and wakes nothing. */
#pragma once

#include "base/compat.h"

/* Makes the VM call `handler` at each interrupt. Call from MINIT, after pcntl's. */
void interrupt_install(void (*handler)(const zend_execute_data *frame));
void interrupt_uninstall(void);
/* Call once every module has started. */
void interrupt_watch_jit(void);
/* Call when the program has called pcntl_signal(). */
void interrupt_note_signal_handler(void);
/* Call when a request ends. */
void interrupt_end_request(void);

/* False once this server has been set to use the JIT. Its code, when interrupted, may go on with
 * wrong values, hang or crash: the function JIT's, and the tracing JIT's in PHP 8.0 to 8.5. */
bool interrupt_is_safe(void);

/* The flag of the calling thread. Any thread may raise it; that does nothing unless it is safe. */
bool *interrupt_flag(void);
void interrupt_raise(bool *flag);
