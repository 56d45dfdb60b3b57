#include "base/str.h"

#include "base/alloc.h"

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static const char *find(struct str text, struct str part)
{
    return text.size ? memmem(text.data, text.size, part.data, part.size) : NULL;
}

int str_compare(struct str a, struct str b)
{
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool str_contains(struct str text, struct str part)
{
    return part.size == 0 || find(text, part);
}

bool str_is_one_of(struct str word, const char *words)
{
    for (struct str rest = str_of(words); rest.size;)
        if (str_equal(str_next(&rest, ' '), word))
            return true;
    return false;
}

bool str_cut(struct str text, struct str separator, struct str *before, struct str *after)
{
    const char *found = find(text, separator);
    if (!found)
        return false;
    size_t offset = (size_t)(found - text.data);
    *before = str_take(text, offset);
    *after = str_drop(text, offset + separator.size);
    return true;
}

struct str str_next(struct str *rest, char separator)
{
    const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct str field = found ? str_take(*rest, (size_t)(found - rest->data)) : *rest;
    *rest = str_drop(*rest, field.size + 1);
    return field;
}

static struct str trim_start(struct str text)
{
    size_t spaces = 0;
    while (spaces < text.size && is_space(text.data[spaces]))
        spaces++;
    return str_drop(text, spaces);
}

struct str str_next_word(struct str *rest)
{
    struct str text = trim_start(*rest);
    size_t size = 0;
    while (size < text.size && !is_space(text.data[size]))
        size++;
    *rest = str_drop(text, size);
    return str_take(text, size);
}

struct str str_trim(struct str text)
{
    text = trim_start(text);
    while (text.size && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct str str_basename(struct str path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? str_drop(path, (size_t)(slash - path.data) + 1) : path;
}

static unsigned digit_value(char byte)
{
    if (byte >= '0' && byte <= '9')
        return (unsigned)(byte - '0');
    int letter = byte | 0x20;
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : UINT8_MAX;
}

bool str_to_u64(struct str text, unsigned base, uint64_t *value)
{
    if (base == 16)
        str_consume(&text, STR("0x"));
    uint64_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = digit_value(text.data[i]);
        if (digit >= base || __builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    *value = number;
    return text.size > 0;
}

char *str_dup(struct str text)
{
    char *copy = xmalloc(text.size + 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}
