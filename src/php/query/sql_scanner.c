#include "php/query/sql_scanner.h"

#include <ctype.h>

/* 0 past the end. */
static int byte_at(struct str text, size_t index)
{
    return index < text.size ? (unsigned char)text.data[index] : 0;
}

static bool is_among(int byte, const char *bytes)
{
    return byte != 0 && strchr(bytes, byte);
}

static bool starts_name(int byte)
{
    return byte >= 0x80 || byte == '_' || isalpha(byte);
}

bool token_is_word(struct token token, const char *words)
{
    char capitals[16];
    if (token.kind != TOKEN_WORD || token.text.size > sizeof capitals)
        return false;
    for (size_t i = 0; i < token.text.size; i++)
        capitals[i] = (char)toupper(byte_at(token.text, i));
    return str_is_one_of((struct str){capitals, token.text.size}, words);
}

bool token_is_symbol(struct token token, const char *symbols)
{
    return token.kind == TOKEN_SYMBOL && is_among(byte_at(token.text, 0), symbols);
}

/* Each function named `…_end` gives the index just past a token, or 0 if `text` starts with none of
 * its kind. */

static size_t end_of_next(struct str text, size_t from, struct str mark)
{
    struct str before, after;
    return str_cut(str_drop(text, from), mark, &before, &after) ? text.size - after.size
                                                                : text.size;
}

static size_t block_comment_end(struct str text, bool nests)
{
    size_t end = 2;
    for (size_t open = 1; open && end < text.size;) {
        bool closes = str_starts_with(str_drop(text, end), STR("*/"));
        bool opens = nests && str_starts_with(str_drop(text, end), STR("/*"));
        open = open + opens - closes;
        end += opens || closes ? 2 : 1;
    }
    return end;
}

static size_t space_end(struct str text, enum sql_dialect dialect)
{
    bool is_mysql = dialect == SQL_MYSQL;
    if (text.size && byte_at(text, 0) <= ' ')
        return 1;
    if ((str_starts_with(text, STR("--")) && (!is_mysql || byte_at(text, 2) <= ' ')) ||
        (is_mysql && byte_at(text, 0) == '#'))
        return end_of_next(text, 0, STR("\n"));
    return str_starts_with(text, STR("/*")) ? block_comment_end(text, dialect == SQL_POSTGRES) : 0;
}

static size_t word_end(struct str text, size_t end)
{
    while (starts_name(byte_at(text, end)) || is_among(byte_at(text, end), "$0123456789"))
        end++;
    return end;
}

/* The opening quote is at `start`. An unclosed one takes all the rest, and returns 0. */
static size_t quoted_end(struct sql_scanner *scanner, size_t start, bool has_escapes)
{
    struct str text = scanner->rest;
    int quote = byte_at(text, start);
    for (size_t i = start + 1; i < text.size; i++) {
        int byte = byte_at(text, i);
        bool quote_follows = byte_at(text, i + 1) == quote;
        scanner->met_escaped_quote |= byte == '\\' && quote_follows;
        if (byte == quote && !quote_follows)
            return i + 1;
        i += byte == quote || (byte == '\\' && has_escapes);
    }
    scanner->met_unclosed_quote = true;
    return 0;
}

static size_t number_end(struct str text, bool may_have_sign)
{
    size_t digit = may_have_sign && is_among(byte_at(text, 0), "+-");
    digit += byte_at(text, digit) == '.';
    if (!isdigit(byte_at(text, digit)))
        return 0;
    size_t end = word_end(text, 1);
    while (byte_at(text, end) == '.' ||
           (is_among(byte_at(text, end), "+-") && is_among(byte_at(text, end - 1), "eE")))
        end = word_end(text, end + 1);
    return end;
}

/* $tag$…$tag$ */
static size_t dollar_quoted_end(struct str text)
{
    if (byte_at(text, 0) != '$' || isdigit(byte_at(text, 1)))
        return 0;
    size_t last = 1;
    while (starts_name(byte_at(text, last)) || isdigit(byte_at(text, last)))
        last++;
    return byte_at(text, last) == '$' ? end_of_next(text, last + 1, str_take(text, last + 1)) : 0;
}

/* Only a name with a lone quote, such as [it's]. Other brackets may hold a list of strings. */
static size_t bracketed_name_end(struct str text)
{
    if (byte_at(text, 0) != '[' || !starts_name(byte_at(text, 1)))
        return 0;
    bool has_lone_quote = false;
    size_t last = 1;
    for (; byte_at(text, last) && !is_among(byte_at(text, last), "[]"); last++)
        has_lone_quote ^= is_among(byte_at(text, last), "'\"`");
    return has_lone_quote && byte_at(text, last) == ']' ? last + 1 : 0;
}

static size_t placeholder_end(struct str text, enum sql_dialect dialect)
{
    int mark = byte_at(text, 0), next = byte_at(text, 1);
    bool is_named = (is_among(mark, ":$") || (mark == '@' && dialect == SQL_SQLITE)) &&
                    (starts_name(next) || isdigit(next));
    return mark == '?' || is_named ? word_end(text, 1) : 0;
}

static struct token token_of(enum token_kind kind, struct str text, size_t end)
{
    return (struct token){.kind = kind, .text = str_take(text, end)};
}

/* `start` is 1 after a prefix, as in x'C0DE'. */
static struct token scan_quoted(struct sql_scanner *scanner, size_t start)
{
    struct str text = scanner->rest;
    int quote = byte_at(text, start);
    bool is_mysql = scanner->dialect == SQL_MYSQL;
    bool is_string = quote == '\'' || (is_mysql && quote == '"');
    size_t end =
        quoted_end(scanner, start, (is_string && is_mysql) || is_among(byte_at(text, 0), "eE"));
    if (!end || is_string)
        return token_of(TOKEN_VALUE, text, end ? end : text.size);
    bool is_ambiguous = scanner->dialect == SQL_SQLITE && quote == '"' && byte_at(text, end) != '.';
    return token_of(is_ambiguous ? TOKEN_AMBIGUOUS : TOKEN_WORD, text, end);
}

static struct token scan_token(struct sql_scanner *scanner)
{
    struct str text = scanner->rest;
    int first = byte_at(text, 0);
    if (is_among(first, "'\"`"))
        return scan_quoted(scanner, 0);
    if (is_among(first, "bBeEnNxX") && byte_at(text, 1) == '\'')
        return scan_quoted(scanner, 1);
    if (starts_name(first))
        return token_of(TOKEN_WORD, text, word_end(text, 0));
    size_t end = scanner->dialect == SQL_SQLITE ? bracketed_name_end(text) : 0;
    if (end)
        return token_of(TOKEN_WORD, text, end);
    end = number_end(text, !scanner->wants_operator);
    if (!end && scanner->dialect == SQL_POSTGRES)
        end = dollar_quoted_end(text);
    if (!end)
        end = placeholder_end(text, scanner->dialect);
    if (end)
        return token_of(TOKEN_VALUE, text, end);
    return token_of(TOKEN_SYMBOL, text, str_starts_with(text, STR("::")) ? 2 : 1);
}

struct token sql_scan(struct sql_scanner *scanner)
{
    size_t size = scanner->rest.size;
    for (size_t end; (end = space_end(scanner->rest, scanner->dialect));)
        scanner->rest = str_drop(scanner->rest, end);
    if (scanner->rest.size == 0)
        return (struct token){.kind = TOKEN_NONE};

    struct token token = scan_token(scanner);
    token.is_spaced = scanner->rest.size < size;
    scanner->rest = str_drop(scanner->rest, token.text.size);
    scanner->wants_operator =
        token.kind == TOKEN_SYMBOL
            ? token_is_symbol(token, ")]")
            : !token_is_word(token, "SELECT WHERE AND OR BETWEEN WHEN THEN ELSE LIMIT OFFSET");
    return token;
}
