#include "formats/reading.h"

#include <errno.h>
#include <math.h>

#include "base/text.h"
#include "formats/limits.h"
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
    if (!profile_add_sample(profile, (struct sample){node, label_set}, values))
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

struct error *document_too_large(void)
{
    return error_coded(EFBIG, "larger than %d MiB, the limit for a profile that is parsed whole",
                       MAX_DOCUMENT_SIZE / MIB);
}

struct str with_replaced(struct str text, struct str old, struct str new, struct buffer *scratch)
{
    if (!str_contains(text, old))
        return text;
    scratch->size = 0;
    for (struct str before; str_cut(text, old, &before, &text);) {
        buffer_append(scratch, before);
        buffer_append(scratch, new);
    }
    buffer_append(scratch, text);
    return buffer_str(scratch);
}

bool parse_real(struct str text, double *value)
{
    char copy[128], *end;
    if (text.size == 0 || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    /* strtod would also take hexadecimal, "inf" and "nan". */
    if (strspn(copy, "0123456789+-.eE") != text.size)
        return false;
    *value = strtod(copy, &end);
    return *end == '\0' && isfinite(*value);
}

bool round_to_int64(double real, int64_t *value)
{
    if (!(fabs(real) < 0x1p63))
        return false;
    *value = llround(real);
    return true;
}

bool parse_rounded(struct str text, int64_t *value)
{
    struct str digits = text;
    bool negative = str_consume(&digits, STR("-"));
    uint64_t magnitude;
    if (str_to_u64(digits, 10, &magnitude)) {
        if (magnitude > INT64_MAX)
            return false;
        *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
        return true;
    }
    double real;
    return parse_real(text, &real) && round_to_int64(real, value);
}

struct quoted quoted(struct str text)
{
    struct quoted result;
    const size_t room = sizeof result.text - sizeof "'...'";
    struct buffer printable = {0};
    text_append_printable(&printable, str_take(text, 2 * room));
    struct str shown = str_take(buffer_str(&printable), room);
    while (!utf8_is_valid(shown))
        shown.size--;
    snprintf(result.text, sizeof result.text, "'%.*s%s'", STR_ARG(shown),
             shown.size < printable.size ? "..." : "");
    buffer_deinit(&printable);
    return result;
}
