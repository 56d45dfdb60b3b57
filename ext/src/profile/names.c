#include "profile/names.h"

#include "base/path.h"

bool frame_is_call(const zend_execute_data *frame)
{
    const zend_function *function = frame->func;
    if (!function || (function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE))
        return false;
    if (function->common.function_name)
        return true;
    return ZEND_USER_CODE(function->type) && frame->prev_execute_data;
}

const char *name_short_path(const char *path)
{
    return path_tail(path, 2);
}

void name_function(struct buffer *name, const zend_function *function)
{
    if (function->common.function_name) {
        /* Appending C strings drops what follows the NUL in an anonymous class's name. */
        if (function->common.scope) {
            buffer_append_text(name, ZSTR_VAL(function->common.scope->name));
            buffer_append_text(name, "::");
        }
        buffer_append_text(name, ZSTR_VAL(function->common.function_name));
    } else if (function->type == ZEND_EVAL_CODE) {
        buffer_append_text(name, "eval");
    } else {
        buffer_append_text(name, "run_init::");
        buffer_append_text(name, name_short_path(ZSTR_VAL(function->op_array.filename)));
    }
}

bool name_is_anonymous(const zend_function *function)
{
    const zend_class_entry *scope = function->common.scope;
    const zend_string *name = function->common.function_name;
    if (!name || !ZEND_USER_CODE(function->type))
        return false;
    return memchr(ZSTR_VAL(name), '{', ZSTR_LEN(name)) ||
           (scope && (scope->ce_flags & ZEND_ACC_ANON_CLASS));
}

void name_sanitize(struct buffer *name)
{
    for (char *nul; (nul = memchr(name->bytes, '\0', name->length));)
        *nul = ' ';
    for (size_t at = 0; at < name->length; at++) {
        const char *arrow = memchr(name->bytes + at, '>', name->length - at);
        if (!arrow)
            return;
        at = arrow - name->bytes;
        if (at >= 2 && arrow[-1] == '=' && arrow[-2] == '=') {
            buffer_append_byte(name, ' ');
            memmove(name->bytes + at + 1, name->bytes + at, name->length - at - 1);
            name->bytes[at] = ' ';
        }
    }
}
