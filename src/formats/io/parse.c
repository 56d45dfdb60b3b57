#include "formats/io/parse.h"

#include <math.h>

#include "base/text.h"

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
