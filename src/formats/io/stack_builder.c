#include "formats/io/stack_builder.h"

#include <errno.h>

#include "base/text.h"
#include "formats/io/limits.h"
#include "profile/copy.h"

static struct error *add_sample(struct profile *profile, struct sample sample,
                                const int64_t *values)
{
    if (sample.node == NO_ID)
        sample.node = profile_node(profile, NO_ID, profile_function(profile, UNKNOWN_FUNCTION));
    if (profile->nodes.count > MAX_CHAINS)
        return error_coded(EFBIG, "more than %s distinct call chains, the limit",
                           grouped(MAX_CHAINS).text);
    return profile_add_sample(profile, sample, values) ? NULL : profile_overflow();
}

struct error *add_stack(struct profile *profile, const function_chain *stack, uint32_t label_set,
                        const int64_t *values)
{
    struct sample sample = {.node = NO_ID, .label_set = label_set};
    vector_each (function, stack)
        sample.node = profile_node(profile, sample.node, *function);
    return add_sample(profile, sample, values);
}

struct error *add_located_stack(struct profile *profile, const location_chain *stack,
                                struct sample sample, const int64_t *values)
{
    sample.node = NO_ID;
    vector_each (location, stack)
        sample.node = profile_node_at(profile, sample.node, *location);
    return add_sample(profile, sample, values);
}

struct error *push_frame(function_chain *stack, uint32_t function)
{
    if (stack->count == MAX_STACK_DEPTH)
        return error_coded(EFBIG, "a stack is deeper than %s frames, the limit",
                           grouped(MAX_STACK_DEPTH).text);
    vector_push(stack, function);
    return NULL;
}

uint32_t function_in_module(struct profile *profile, uint32_t module)
{
    struct str base = str_basename(profile->modules.items[module].path);
    if (base.size == 0)
        return profile_function(profile, UNKNOWN_FUNCTION);
    bool has_brackets = base.data[0] == '[' && base.data[base.size - 1] == ']'; /* "[vdso]" */
    char *name = xasprintf(has_brackets ? "%.*s" : "[%.*s]", STR_ARG(base));
    uint32_t function = profile_add_function(
        profile, &(struct function){.name = str_of(name), .kind = CODE_NATIVE, .module = module});
    free(name);
    return function;
}
