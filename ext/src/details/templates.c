#include "details/templates.h"

#include "base/path.h"
#include "details/arguments.h"

#define TWIG_CLASS_PREFIX "__TwigTemplate_"

/* How many frames may lie between a compiled view and the engine that runs it. */
enum { MAX_BLADE_FRAMES = 6 };

/* The string that a method returns, if all that it does is `return 'a literal';`. */
static const zend_string *returned_literal(const zend_function *method)
{
    if (!method || !ZEND_USER_CODE(method->type))
        return NULL;
    const zend_op *op = method->op_array.opcodes;
    /* Debuggers make PHP add these. */
    while (op->opcode == ZEND_EXT_STMT || op->opcode == ZEND_NOP)
        op++;
    if (op->opcode != ZEND_RETURN || op->op1_type != IS_CONST)
        return NULL;
    const zval *literal = RT_CONSTANT(op, op->op1);
    return Z_TYPE_P(literal) == IS_STRING ? Z_STR_P(literal) : NULL;
}

static bool name_twig_method(const zend_function *method, struct buffer *name)
{
    const zend_class_entry *class = method->common.scope;
    if (!class || strncmp(ZSTR_VAL(class->name), ZEND_STRL(TWIG_CLASS_PREFIX)) != 0)
        return false;
    const zend_string *template = returned_literal(
        zend_hash_str_find_ptr(&class->function_table, ZEND_STRL("gettemplatename")));
    if (!template)
        return false;
    /* From PHP 8.4 on, a closure's own name holds that of its class. */
    const char *function = ZSTR_VAL(method->common.function_name);
    buffer_append_string(name, template);
    buffer_append_text(name, "::");
    buffer_append_text(name, strchr(function, '{') ? "{closure}" : function);
    return true;
}

/* The first argument of the nearest caller, if any, that is this method. */
static const char *path_given_to(const zend_execute_data *frame, const char *class,
                                 const char *method)
{
    for (int i = 0; i < MAX_BLADE_FRAMES && (frame = frame->prev_execute_data); i++) {
        const zend_function *caller = frame->func;
        if (caller && caller->common.scope && caller->common.function_name &&
            strcmp(ZSTR_VAL(caller->common.function_name), method) == 0 &&
            strcmp(ZSTR_VAL(caller->common.scope->name), class) == 0) {
            const zval *path = call_argument(frame, 0, IS_STRING);
            return path ? Z_STRVAL_P(path) : NULL;
        }
    }
    return NULL;
}

static bool name_blade_file(const zend_execute_data *frame, struct buffer *name)
{
    const char *compiled =
        path_given_to(frame, "Illuminate\\View\\Engines\\PhpEngine", "evaluatePath");
    const char *source = path_given_to(frame, "Illuminate\\View\\Engines\\CompilerEngine", "get");
    /* A view may include other files, or make the autoloader do so. */
    if (!compiled || !source ||
        strcmp(path_tail(compiled, 1), path_tail(ZSTR_VAL(frame->func->op_array.filename), 1)) != 0)
        return false;
    buffer_append_text(name, "run_init::");
    buffer_append_text(name, path_tail(source, 2));
    return true;
}

bool templates_name(const zend_function *function, const zend_execute_data *frame,
                    struct buffer *name)
{
    if (function->type != ZEND_USER_FUNCTION)
        return false;
    return function->common.function_name ? name_twig_method(function, name)
                                          : frame && name_blade_file(frame, name);
}
