#include "details/naming.h"

#include "details/arguments.h"

#include <ctype.h>

enum {
    MAX_TEXT_LENGTH = 200,
    MAX_POSITION = 99,
    /* In place of a position: the name is in $this->view. */
    VIEW_PROPERTY = 0,
};

#define SEPARATORS ", \t\r\n"

/* Of several rules for one function, the first that gives a name counts. */
static const struct naming_rule frameworks[] = {
    {ZEND_STRL("do_action"), 1},
    {ZEND_STRL("do_action_ref_array"), 1},
    {ZEND_STRL("apply_filters"), 1},
    {ZEND_STRL("apply_filters_ref_array"), 1},
    {ZEND_STRL("Symfony\\Component\\EventDispatcher\\EventDispatcher::dispatch"), 2},
    {ZEND_STRL("Symfony\\Component\\EventDispatcher\\EventDispatcher::dispatch"), 1},
    {ZEND_STRL("Illuminate\\Events\\Dispatcher::dispatch"), 1},
    {ZEND_STRL("Illuminate\\View\\View::render"), VIEW_PROPERTY},
    {ZEND_STRL("MediaWiki\\HookContainer\\HookContainer::run"), 1},
};

static bool parse_rule(const char *text, size_t length, struct naming_rule *rule)
{
    const char *function = text + (*text == '\\'), *end = text + length;
    const char *colon = zend_memrchr(text, ':', length);
    if (!colon || colon <= function || colon[-1] == ':' || !isdigit((unsigned char)colon[1]))
        return false;
    char *number_end;
    unsigned long position = strtoul(colon + 1, &number_end, 10);
    *rule = (struct naming_rule){function, (uint32_t)(colon - function), (uint32_t)position};
    return number_end == end && position >= 1 && position <= MAX_POSITION;
}

bool naming_parse(const char *list, struct naming *naming)
{
    struct naming parsed = {0};
    for (const char *at = list; *(at += strspn(at, SEPARATORS));) {
        size_t length = strcspn(at, SEPARATORS);
        if (zend_binary_strcmp(at, length, ZEND_STRL("frameworks")) == 0)
            parsed.has_frameworks = true;
        else if (parsed.count == MAX_NAMING_RULES ||
                 !parse_rule(at, length, &parsed.rules[parsed.count++]))
            return false;
        at += length;
    }
    *naming = parsed;
    return true;
}

/* Reads the property's slot, since asking the object could call __get() or a hook. */
static const zval *view_property(const zend_execute_data *frame)
{
    if (Z_TYPE(frame->This) != IS_OBJECT)
        return NULL;
    zend_object *object = Z_OBJ(frame->This);
    const zend_property_info *property =
        zend_hash_str_find_ptr(&object->ce->properties_info, ZEND_STRL("view"));
    if (!property || (property->flags & ZEND_ACC_STATIC) || property->offset == (uint32_t)-1)
        return NULL;
    return OBJ_PROP(object, property->offset);
}

static void append_object(struct buffer *name, zend_object *object)
{
    /* As a C string, an anonymous class's name ends before its file's path. */
    buffer_append_text(name, ZSTR_VAL(object->ce->name));
    const zend_string *enum_case = compat_enum_case(object);
    if (enum_case) {
        buffer_append_text(name, "::");
        buffer_append_string(name, enum_case);
    }
}

static bool append_value(struct buffer *name, const zval *value)
{
    int type = value ? Z_TYPE_P(value) : IS_UNDEF;
    if (type != IS_LONG && type != IS_OBJECT && (type != IS_STRING || Z_STRLEN_P(value) == 0))
        return false;
    buffer_append_byte(name, '#');
    size_t limit = name->length + MAX_TEXT_LENGTH;
    if (type == IS_LONG)
        buffer_append_integer(name, Z_LVAL_P(value));
    else if (type == IS_OBJECT)
        append_object(name, Z_OBJ_P(value));
    else
        buffer_append(name, Z_STRVAL_P(value), strnlen(Z_STRVAL_P(value), MAX_TEXT_LENGTH + 1));
    buffer_shorten_text(name, limit);
    return true;
}

static bool apply(const struct naming_rule *rules, size_t count, const zend_execute_data *frame,
                  struct buffer *name)
{
    bool has_rule = false;
    for (const struct naming_rule *rule = rules; rule < rules + count; rule++) {
        if (rule->length != name->length ||
            zend_binary_strcasecmp(rule->function, rule->length, name->bytes, name->length) != 0)
            continue;
        has_rule = true;
        if (append_value(name, rule->position == VIEW_PROPERTY
                                   ? view_property(frame)
                                   : call_argument_of_any_type(frame, (int)rule->position - 1)))
            break;
    }
    return has_rule;
}

bool naming_append(const struct naming *naming, const zend_execute_data *frame, struct buffer *name)
{
    if (!frame->func->common.function_name)
        return false;
    return apply(naming->rules, naming->count, frame, name) ||
           (naming->has_frameworks &&
            apply(frameworks, sizeof frameworks / sizeof *frameworks, frame, name));
}
