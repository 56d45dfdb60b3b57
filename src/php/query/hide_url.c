#include <ctype.h>

#include "php/query/hide.h"

/* The start of `text`, up to the first of these bytes. */
static struct str until(struct str text, const char *bytes)
{
    size_t size = 0;
    while (size < text.size && !(text.data[size] && strchr(bytes, text.data[size])))
        size++;
    return str_take(text, size);
}

/* "user:pa/ss@host" seems to have the host "user", but what follows that is no port. */
static bool is_cut_in_a_password(struct str authority)
{
    struct str host, port;
    if (str_starts_with(authority, STR("[")) || str_contains(authority, STR("@")) ||
        !str_cut(authority, STR(":"), &host, &port))
        return false;
    for (size_t i = 0; i < port.size; i++)
        if (!isdigit((unsigned char)port.data[i]))
            return true;
    return false;
}

static struct str without_credentials(struct str rest)
{
    struct str authority = until(rest, "/?#");
    size_t size = is_cut_in_a_password(authority) ? rest.size : authority.size;
    const char *at_sign = size ? memrchr(rest.data, '@', size) : NULL;
    return at_sign ? str_drop(rest, (size_t)(at_sign + 1 - rest.data)) : rest;
}

void hide_url_values(struct str url, struct buffer *hidden)
{
    struct str scheme = until(url, "/?#");
    bool has_scheme =
        str_ends_with(scheme, STR(":")) && str_starts_with(str_drop(url, scheme.size), STR("//"));
    scheme = str_take(url, has_scheme ? scheme.size + 2 : 0);
    struct str rest = until(without_credentials(str_drop(url, scheme.size)), "#");
    struct str place = until(rest, "?");
    buffer_append(hidden, scheme);
    buffer_append(hidden, place);

    for (rest = str_drop(rest, place.size); rest.size;) {
        struct str parameter = until(str_drop(rest, 1), "&"), name, value;
        /* A bare token in base64 may end in "==". */
        bool is_named = str_cut(parameter, STR("="), &name, &value) && !str_equal(value, STR("="));
        buffer_append(hidden, str_take(rest, is_named ? name.size + 2 : 1));
        buffer_append_byte(hidden, '?');
        rest = str_drop(rest, parameter.size + 1);
    }
}
