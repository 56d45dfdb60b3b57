#include "push/credentials.h"

#include <ctype.h>

#include "base/file.h"

enum { LARGEST_FILE = 64 << 10 };

static const struct variable {
    const char *name;
    size_t offset;
} variables[] = {
    {"XHSTACK_PUSH_USER", offsetof(struct credentials, user)},
    {"XHSTACK_PUSH_PASSWORD", offsetof(struct credentials, password)},
    {"XHSTACK_PUSH_TOKEN", offsetof(struct credentials, token)},
    {"XHSTACK_PUSH_TENANT", offsetof(struct credentials, tenant)},
};

static struct error *assign(struct credentials *credentials, const struct variable *variable,
                            struct str value)
{
    for (size_t i = 0; i < value.size; i++)
        if (iscntrl((unsigned char)value.data[i]))
            return error_new("%s holds a line break or another control character; remove it",
                             variable->name);
    char **field = (char **)((char *)credentials + variable->offset);
    free(*field);
    *field = value.size ? str_dup(value) : NULL;
    return NULL;
}

static struct error *assign_written(struct credentials *credentials,
                                    const struct variable *variable, struct str text)
{
    if (text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
        text.data[text.size - 1] == text.data[0])
        return assign(credentials, variable, str_take(str_drop(text, 1), text.size - 2));
    /* A shell would take the rest for a comment, and systemd wouldn't, so we don't guess. */
    if (str_contains(text, STR(" #")) || str_contains(text, STR("\t#")))
        return error_new("the '#' in %s may begin a comment; move that to a line of its own, or "
                         "put the value in quotes",
                         variable->name);
    return assign(credentials, variable, text);
}

/* An error never quotes a wrong line, which may well be a bare password. */
static struct error *read_line(struct str line, struct credentials *credentials)
{
    if (!line.size || line.data[0] == '#')
        return NULL;
    str_consume(&line, STR("export "));
    struct str name, value;
    if (str_cut(line, STR("="), &name, &value))
        for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
            if (str_equal(str_trim(name), str_of(variables[i].name)))
                return assign_written(credentials, &variables[i], str_trim(value));
    return error_new("expected NAME=VALUE, where NAME is XHSTACK_PUSH_USER, XHSTACK_PUSH_PASSWORD, "
                     "XHSTACK_PUSH_TOKEN or XHSTACK_PUSH_TENANT");
}

static struct error *read_file(const char *path, struct credentials *credentials)
{
    struct buffer text = {0};
    int code = file_read(path, LARGEST_FILE, &text);
    struct error *error = code ? error_errno(code, "cannot read credentials from %s", path) : NULL;
    struct str rest = buffer_str(&text);
    str_consume(&rest, STR("\xef\xbb\xbf")); /* a byte order mark */
    for (size_t number = 1; rest.size && !error; number++)
        error = error_context(read_line(str_trim(str_next(&rest, '\n')), credentials),
                              "%s, line %zu", path, number);
    buffer_deinit(&text);
    return error;
}

struct error *credentials_read(const char *path, struct credentials *credentials)
{
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        struct str value = str_trim(str_of(getenv(variables[i].name)));
        struct error *error = assign(credentials, &variables[i], value);
        if (error)
            return error;
    }
    return path ? read_file(path, credentials) : NULL;
}

void credentials_deinit(struct credentials *credentials)
{
    free(credentials->user);
    free(credentials->password);
    free(credentials->token);
    free(credentials->tenant);
    *credentials = (struct credentials){0};
}
