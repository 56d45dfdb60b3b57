#include "formats/io/stack_builder.h"

#include <errno.h>

#include "base/text.h"
#include "formats/io/limits.h"
#include "profile/copy.h"

struct error *add_stack(struct profile *profile, const function_chain *stack, uint32_t label_set,
                        const int64_t *values)
{
    uint32_t node = NO_ID;
    vector_each (function, stack)
        node = profile_node(profile, node, *function);
    if (node == NO_ID)
        node = profile_node(profile, NO_ID, profile_function(profile, UNKNOWN_FUNCTION));
    if (profile->nodes.count > MAX_CHAINS)
        return error_coded(EFBIG, "more than %s distinct call chains, the limit",
                           grouped(MAX_CHAINS).text);
    if (!profile_add_sample(profile, (struct sample){.node = node, .label_set = label_set}, values))
        return profile_overflow();
    return NULL;
}

struct error *push_frame(function_chain *stack, uint32_t function)
{
    if (stack->count == MAX_STACK_DEPTH)
        return error_coded(EFBIG, "a stack is deeper than %s frames, the limit",
                           grouped(MAX_STACK_DEPTH).text);
    vector_push(stack, function);
    return NULL;
}

uint32_t function_in_module(struct profile *profile, struct str module)
{
    struct str base = str_basename(module);
    if (base.size == 0)
        return profile_function(profile, UNKNOWN_FUNCTION);
    if (base.data[0] == '[' && base.data[base.size - 1] == ']') /* "[vdso]" */
        return profile_function(profile, base);
    char *name = xasprintf("[%.*s]", STR_ARG(base));
    uint32_t function = profile_function(profile, str_of(name));
    free(name);
    return function;
}
