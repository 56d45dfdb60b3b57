/* Jansson's values in the project's own types. */
#pragma once

#include <jansson.h>

#include "base/str.h"

/* Empty for what is absent or not a string. */
static inline struct str json_text(const json_t *value)
{
    return (struct str){json_string_value(value), json_string_length(value)};
}

static inline struct str json_member_text(const json_t *object, const char *key)
{
    return json_text(json_object_get(object, key));
}
