#include "pcntl.h"

#include "base/builtins.h"
#include "sample/interrupt.h"

static struct pcntl_observer listener;
static zif_handler original_fork, original_signal;
static zend_result (*next_post_startup)(void);

static ZEND_NAMED_FUNCTION(fork_wrapper)
{
    original_fork(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (Z_TYPE_P(return_value) == IS_LONG && Z_LVAL_P(return_value) == 0)
        listener.on_fork_in_child();
}

static ZEND_NAMED_FUNCTION(signal_wrapper)
{
    original_signal(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    interrupt_note_signal_handler();
    listener.on_handler_change();
}

static void wrap(const char *name, zif_handler wrapper, zif_handler *original)
{
    zend_function *builtin = builtins_find(NULL, name);
    if (builtin) {
        *original = builtin->internal_function.handler;
        builtin->internal_function.handler = wrapper;
    }
}

/* By now every extension has registered its functions. */
static zend_result on_post_startup(void)
{
    wrap("pcntl_fork", fork_wrapper, &original_fork);
    wrap("pcntl_signal", signal_wrapper, &original_signal);
    return next_post_startup ? next_post_startup() : SUCCESS;
}

void pcntl_observe(struct pcntl_observer observer)
{
    listener = observer;
    next_post_startup = zend_post_startup_cb;
    zend_post_startup_cb = on_post_startup;
}
