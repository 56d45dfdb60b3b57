#include "sample/interrupt.h"

#include "base/builtins.h"

#include <SAPI.h>
#include <sys/mman.h>

/* Whether this request uses the interrupt, which may come even after its sampler has stopped. */
ZEND_TLS bool is_in_use;
static void (*own_handler)(const zend_execute_data *frame);
static void (*next_handler)(zend_execute_data *frame);

/* The JIT */

/* Shared with all forks, as the compiled code is: one pool of PHP-FPM may compile for another. */
static bool unshared_flag, *has_seen_jit = &unshared_flag;
static ZEND_INI_MH((*next_update_jit));

static bool is_on(const char *setting)
{
    const char *value = zend_ini_string((char *)setting, strlen(setting), false);
    return value && (strtol(value, NULL, 10) != 0 || strcasecmp(value, "on") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0);
}

static bool jit_can_run(void)
{
    bool is_cli = strcmp(sapi_module.name, "cli") == 0 || strcmp(sapi_module.name, "phpdbg") == 0;
    return is_on("opcache.enable") && (!is_cli || is_on("opcache.enable_cli")) &&
           is_on("opcache.jit_buffer_size");
}

static void note_jit_mode(const zend_string *mode)
{
    static const char *const off[] = {"", "0", "off", "no", "false", "disable"};
    for (size_t i = 0; i < sizeof off / sizeof *off; i++) {
        if (!mode || strcasecmp(ZSTR_VAL(mode), off[i]) == 0)
            return;
    }
    __atomic_store_n(has_seen_jit, true, __ATOMIC_SEQ_CST);
}

static ZEND_INI_MH(update_jit)
{
    int result = next_update_jit(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);
    if (result == SUCCESS)
        note_jit_mode(new_value);
    return result;
}

/* A pool or a program may change the mode, and compiled code outlives the change back. */
void interrupt_watch_jit(void)
{
    zend_ini_entry *jit_setting =
        zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL("opcache.jit"));
    if (!jit_setting || !jit_can_run())
        return;
    void *shared =
        mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared != MAP_FAILED)
        has_seen_jit = shared;
    note_jit_mode(jit_setting->value);
    next_update_jit = jit_setting->on_modify;
    jit_setting->on_modify = update_jit;
}

bool interrupt_is_safe(void)
{
    return !__atomic_load_n(has_seen_jit, __ATOMIC_SEQ_CST);
}

/* Signals. pcntl runs the program's signal handlers at any interrupt, even if the program means to
 * choose the moment itself, with pcntl_signal_dispatch(). So it must not hear of ours then. */

ZEND_TLS bool program_handles_signals;

void interrupt_note_signal_handler(void)
{
    program_handles_signals = true;
}

static bool program_dispatches_signals(void)
{
    if (!program_handles_signals)
        return false;
    zend_function *ask = builtins_find(NULL, "pcntl_async_signals");
    zval is_async = {0};
    if (ask)
        builtins_call_unobserved(ask, NULL, 0, &is_async);
    return Z_TYPE(is_async) != IS_TRUE;
}

void interrupt_end_request(void)
{
    is_in_use = program_handles_signals = false;
}

/* The interrupt */

static void on_interrupt(zend_execute_data *frame)
{
    own_handler(frame);
    if (next_handler && !(is_in_use && program_dispatches_signals()))
        next_handler(frame);
}

void interrupt_install(void (*handler)(const zend_execute_data *frame))
{
    own_handler = handler;
    next_handler = zend_interrupt_function;
    zend_interrupt_function = on_interrupt;
}

void interrupt_uninstall(void)
{
    if (zend_interrupt_function == on_interrupt)
        zend_interrupt_function = next_handler;
}

bool *interrupt_flag(void)
{
    is_in_use = true;
    /* From PHP 8.2 on, the bool is wrapped in a struct. */
    return (bool *)&EG(vm_interrupt);
}

void interrupt_raise(bool *flag) // NOLINT(readability-non-const-parameter): the builtin writes it
{
    if (interrupt_is_safe())
        __atomic_store_n(flag, true, __ATOMIC_SEQ_CST);
}
