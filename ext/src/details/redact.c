#include "details/redact.h"

/* Lists that are nested deeper than this still lose their values, but are not shortened. */
enum { MAX_NESTING = 16 };

/* A part of the output. */
struct span {
    size_t start, end;
};

/* What stands between a pair of brackets. */
struct group {
    size_t start;
    /* A list follows IN or ARRAY. A row follows VALUES, or another row. */
    bool is_list, is_row;
    bool holds_only_values;
    struct span row_before;
};

struct redactor {
    struct buffer *out;
    size_t start;
    struct sql_token previous;
    /* True from BETWEEN up to the token that follows its AND. */
    bool in_between;
    struct group groups[MAX_NESTING];
    size_t nesting;
    /* The last row after VALUES. It is empty once anything but a comma has followed that row. */
    struct span last_row;
};

static bool is_word(struct sql_token token, const char *word)
{
    return token.kind == SQL_WORD &&
           zend_binary_strcasecmp(token.text, token.length, word, strlen(word)) == 0;
}

static bool is_symbol(struct sql_token token, const char *symbols)
{
    return token.kind == SQL_SYMBOL && token.text[0] && strchr(symbols, token.text[0]);
}

static struct group *innermost(struct redactor *redactor)
{
    bool known = redactor->nesting > 0 && redactor->nesting <= MAX_NESTING;
    return known ? &redactor->groups[redactor->nesting - 1] : NULL;
}

/* SQLite reads "text" as a string if no column has that name. We don't know the columns, so this
 * judges by what comes before it. */
static bool expects_value(struct redactor *redactor)
{
    static const char *const words[] = {"LIKE", "GLOB", "MATCH", "REGEXP", "BETWEEN",
                                        "WHEN", "THEN", "ELSE",  "IS"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (is_word(redactor->previous, words[i]))
            return true;
    }
    for (size_t i = 0; i < MIN(redactor->nesting, MAX_NESTING); i++) {
        if ((redactor->groups[i].is_list || redactor->groups[i].is_row) &&
            is_symbol(redactor->previous, "(,"))
            return true;
    }
    return is_symbol(redactor->previous, "=<>|") ||
           (redactor->in_between && is_word(redactor->previous, "AND"));
}

static bool is_value(struct redactor *redactor, struct sql_token token)
{
    struct sql_token previous = redactor->previous;
    if (token.kind == SQL_NAME_OR_STRING)
        return expects_value(redactor);
    if (is_word(token, "NULL") || is_word(token, "TRUE") || is_word(token, "FALSE"))
        return !is_word(previous, "IS") && !is_word(previous, "NOT");
    return token.kind == SQL_VALUE;
}

static void open_group(struct redactor *redactor, struct span row_before)
{
    struct sql_token previous = redactor->previous;
    if (redactor->nesting < MAX_NESTING) {
        redactor->groups[redactor->nesting] = (struct group){
            .start = redactor->out->length - 1,
            .is_list = is_word(previous, "IN") || is_word(previous, "ARRAY"),
            .is_row = is_word(previous, "VALUES") || row_before.end > 0,
            .holds_only_values = true,
            .row_before = row_before,
        };
    }
    redactor->nesting++;
}

/* Drops the row that has just ended if it repeats the one before. Returns the one that stays. */
static struct span fold_row(struct buffer *out, const struct group *row)
{
    struct span before = row->row_before;
    size_t length = out->length - row->start;
    if (before.end - before.start != length ||
        memcmp(out->bytes + before.start, out->bytes + row->start, length) != 0)
        return (struct span){row->start, out->length};
    out->length = before.end;
    return before;
}

static void close_group(struct redactor *redactor, char bracket)
{
    const struct group *group = innermost(redactor);
    if (redactor->nesting > 0)
        redactor->nesting--;
    if (!group)
        return;
    if (group->is_list && group->holds_only_values) {
        redactor->out->length = group->start + 1;
        buffer_append_byte(redactor->out, '?');
        buffer_append_byte(redactor->out, bracket);
    } else if (group->is_row) {
        redactor->last_row = fold_row(redactor->out, group);
    }
    struct group *outer = innermost(redactor);
    if (outer && !group->holds_only_values)
        outer->holds_only_values = false;
}

static void put_token(struct redactor *redactor, struct sql_token token)
{
    struct buffer *out = redactor->out;
    struct span last_row = redactor->last_row;
    if (!is_symbol(token, ","))
        redactor->last_row = (struct span){0};
    if (token.follows_space && out->length > redactor->start)
        buffer_append_byte(out, ' ');
    if (is_value(redactor, token)) {
        buffer_append_byte(out, '?');
        return;
    }
    buffer_append(out, token.text, token.length);
    struct group *group = innermost(redactor);
    if (is_symbol(token, "(["))
        open_group(redactor, last_row);
    else if (is_symbol(token, ")]"))
        close_group(redactor, token.text[0]);
    else if (group && !is_symbol(token, ","))
        group->holds_only_values = false;
}

void redact_sql(struct buffer *out, const char *sql, size_t length, enum dialect dialect)
{
    struct redactor redactor = {.out = out, .start = out->length, .previous = {.text = ""}};
    struct sql_lexer lexer = {.at = sql, .end = sql + length, .dialect = dialect};
    size_t doubtful_from = SIZE_MAX;
    for (struct sql_token token; sql_next_token(&lexer, &token); redactor.previous = token) {
        put_token(&redactor, token);
        redactor.in_between = is_word(token, "BETWEEN") ||
                              (redactor.in_between && !is_word(redactor.previous, "AND"));
        if (lexer.saw_backslash_quote)
            doubtful_from = MIN(doubtful_from, out->length);
    }
    /* Whether \' ends a string depends on the server's mode, which the lexer can only guess. If a
     * quote is left open, the guess was wrong, and from there on strings were taken for SQL and SQL
     * for strings. That part may hold values, so it is dropped. */
    if (lexer.saw_open_quote)
        out->length = MIN(out->length, doubtful_from);
}

static const char *find_any(const char *at, const char *end, const char *bytes)
{
    while (at < end && (!*at || !strchr(bytes, *at)))
        at++;
    return at;
}

static void redact_query(struct buffer *out, const char *at, const char *end)
{
    while (at < end) {
        const char *next = find_any(at + 1, end, "&");
        const char *equals = find_any(at, next, "=");
        /* A parameter without a name is hidden whole. The "==" at the end of a base64 value does
         * not make what comes before it a name. */
        bool has_name = equals < next && !(next - equals == 2 && equals[1] == '=');
        buffer_append(out, at, has_name ? equals + 1 - at : 1);
        buffer_append_byte(out, '?');
        at = next;
    }
}

void redact_url(struct buffer *out, const char *url, size_t length)
{
    const char *end = find_any(url, url + length, "#");
    const char *query = find_any(url, end, "?");
    const char *slash = find_any(url, query, "/");
    bool has_scheme = slash > url && slash[-1] == ':' && slash + 1 < query && slash[1] == '/';
    const char *host = has_scheme ? slash + 2 : url;
    buffer_append(out, url, host - url);

    /* A password may hold an unescaped / ? or #. "user:pass" then looks like a host with a port
     * that is not a number, and the real host follows the last @ in the whole URL. */
    const char *host_end = find_any(host, query, "/");
    const char *colon = find_any(host, host_end, ":");
    bool has_bad_port = colon < host_end && *host != '[' && !memchr(host, '@', host_end - host) &&
                        colon + 1 + strspn(colon + 1, "0123456789") < host_end;
    const char *at_sign = zend_memrchr(host, '@', (has_bad_port ? url + length : host_end) - host);
    if (at_sign) {
        host = at_sign + 1;
        end = find_any(host, url + length, "#");
        query = find_any(host, end, "?");
    }
    buffer_append(out, host, query - host);
    redact_query(out, query, end);
}
