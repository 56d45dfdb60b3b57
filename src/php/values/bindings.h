/* The named values in a frame or an object, and which of them are declared sensitive. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "php/values/reader.h"

struct binding {
    struct str name;
    uint64_t slot;     /* the address of its zval */
    struct zval value; /* never undefined; ZVAL_INTERNAL if it can't be read */
    bool is_sensitive;
};

typedef VECTOR(struct binding) binding_list;

/* Each of these replaces what `list` held, and returns how many it left out because there were too
 * many. Names are allocated in `arena`. */

/* Parameters as they are now, then the arguments that none took: "rest[0]" for a variadic one's, or
 * else "#3"; and those passed by name. */
size_t bindings_of_arguments(const struct value_reader *reader, const struct zframe *frame,
                             struct arena *arena, binding_list *list);

/* "this", then all variables that are set, parameters among them. */
size_t bindings_of_variables(const struct value_reader *reader, const struct zframe *frame,
                             struct arena *arena, binding_list *list);

/* A property is sensitive if a constructor's parameter of that name is. */
size_t bindings_of_properties(const struct value_reader *reader, const struct zobject *object,
                              size_t most, struct arena *arena, binding_list *list);
