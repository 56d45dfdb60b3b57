#include "details/sql_lexer.h"

static char peek(const struct sql_lexer *lexer, size_t ahead)
{
    return (char)(ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : '\0');
}

static bool is_one_of(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || (byte & 0x80);
}

static bool skip_text(struct sql_lexer *lexer, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(lexer->end - lexer->at) < length || memcmp(lexer->at, text, length) != 0)
        return false;
    lexer->at += length;
    return true;
}

static void skip_past(struct sql_lexer *lexer, const char *text, size_t length)
{
    const char *found = zend_memnstr(lexer->at, text, length, lexer->end);
    lexer->at = found ? found + length : lexer->end;
}

static void skip_block_comment(struct sql_lexer *lexer)
{
    for (size_t depth = 1; depth > 0 && lexer->at < lexer->end;) {
        if (skip_text(lexer, "*/"))
            depth--;
        else if (lexer->dialect == DIALECT_POSTGRES && skip_text(lexer, "/*"))
            depth++;
        else
            lexer->at++;
    }
}

static bool at_line_comment(const struct sql_lexer *lexer)
{
    bool dashes = peek(lexer, 0) == '-' && peek(lexer, 1) == '-';
    if (lexer->dialect != DIALECT_MYSQL)
        return dashes;
    return peek(lexer, 0) == '#' || (dashes && (unsigned char)peek(lexer, 2) <= ' ');
}

static bool skip_space(struct sql_lexer *lexer)
{
    const char *start = lexer->at;
    while (lexer->at < lexer->end) {
        if ((unsigned char)*lexer->at <= ' ')
            lexer->at++;
        else if (at_line_comment(lexer))
            skip_past(lexer, "\n", 1);
        else if (skip_text(lexer, "/*"))
            skip_block_comment(lexer);
        else
            break;
    }
    return lexer->at > start;
}

static void skip_word(struct sql_lexer *lexer)
{
    while (is_letter(peek(lexer, 0)) || is_digit(peek(lexer, 0)) || peek(lexer, 0) == '$')
        lexer->at++;
}

/* False if the closing quote is missing. */
static bool skip_quoted(struct sql_lexer *lexer, bool backslash_escapes)
{
    char quote = *lexer->at++;
    while (lexer->at < lexer->end) {
        char byte = *lexer->at++;
        if (byte == '\\' && peek(lexer, 0) == quote)
            lexer->saw_backslash_quote = true;
        if (byte == quote && peek(lexer, 0) != quote)
            return true;
        if (byte == quote || (byte == '\\' && backslash_escapes && lexer->at < lexer->end))
            lexer->at++;
    }
    lexer->saw_open_quote = true;
    return false;
}

static bool at_number(const struct sql_lexer *lexer)
{
    size_t sign = !lexer->after_operand && is_one_of(peek(lexer, 0), "+-");
    return is_digit(peek(lexer, sign)) ||
           (peek(lexer, sign) == '.' && is_digit(peek(lexer, sign + 1)));
}

/* Skips a number, which may be hexadecimal or have an exponent. */
static void skip_number(struct sql_lexer *lexer)
{
    do {
        lexer->at++;
        skip_word(lexer);
    } while (peek(lexer, 0) == '.' ||
             (is_one_of(peek(lexer, 0), "+-") && is_one_of(lexer->at[-1], "eE")));
}

/* PostgreSQL's $tag$text$tag$. */
static bool skip_dollar_quoted(struct sql_lexer *lexer)
{
    size_t length = 1;
    while (is_letter(peek(lexer, length)) || (length > 1 && is_digit(peek(lexer, length))))
        length++;
    if (lexer->dialect != DIALECT_POSTGRES || *lexer->at != '$' || peek(lexer, length++) != '$')
        return false;
    lexer->at += length;
    skip_past(lexer, lexer->at - length, length);
    return true;
}

/* SQLite and SQL Server allow a name such as [it's]. Its lone quote must not open a string, or all
 * later strings would be taken for SQL. Brackets with an even number of quotes are not skipped:
 * they may be another PDO driver's array of strings. */
static bool skip_bracketed_name(struct sql_lexer *lexer)
{
    if (lexer->dialect != DIALECT_SQLITE || *lexer->at != '[' || !is_letter(peek(lexer, 1)))
        return false;
    size_t length = 1, quotes = 0;
    for (; peek(lexer, length) && !is_one_of(peek(lexer, length), "[]"); length++)
        quotes += is_one_of(peek(lexer, length), "'\"`");
    if (peek(lexer, length) != ']' || quotes % 2 == 0)
        return false;
    lexer->at += length + 1;
    return true;
}

static bool at_placeholder(const struct sql_lexer *lexer)
{
    bool is_named = is_letter(peek(lexer, 1)) || is_digit(peek(lexer, 1));
    const char *marks = lexer->dialect == DIALECT_SQLITE ? ":$@" : ":$";
    return *lexer->at == '?' || (is_one_of(*lexer->at, marks) && is_named);
}

static enum sql_kind read_quoted(struct sql_lexer *lexer)
{
    char quote = *lexer->at;
    bool is_mysql = lexer->dialect == DIALECT_MYSQL;
    bool is_string = quote == '\'' || (quote == '"' && is_mysql);
    if (!skip_quoted(lexer, is_string && is_mysql) || is_string)
        return SQL_VALUE;
    bool may_be_string = quote == '"' && lexer->dialect == DIALECT_SQLITE && peek(lexer, 0) != '.';
    return may_be_string ? SQL_NAME_OR_STRING : SQL_WORD;
}

static enum sql_kind read_token(struct sql_lexer *lexer)
{
    char first = *lexer->at;
    if (is_one_of(first, "'\"`"))
        return read_quoted(lexer);
    if (skip_bracketed_name(lexer))
        return SQL_WORD;
    if (is_one_of(first, "bBeEnNxX") && peek(lexer, 1) == '\'') {
        lexer->at++;
        skip_quoted(lexer, lexer->dialect == DIALECT_MYSQL || is_one_of(first, "eE"));
        return SQL_VALUE;
    }
    if (is_letter(first)) {
        skip_word(lexer);
        return SQL_WORD;
    }
    if (at_number(lexer)) {
        skip_number(lexer);
        return SQL_VALUE;
    }
    if (skip_dollar_quoted(lexer))
        return SQL_VALUE;
    if (skip_text(lexer, "::"))
        return SQL_SYMBOL;
    bool is_placeholder = at_placeholder(lexer);
    lexer->at++;
    if (!is_placeholder)
        return SQL_SYMBOL;
    skip_word(lexer);
    return SQL_VALUE;
}

/* Whether an operand follows this token. A sign after it then belongs to the number, so that `LIMIT
 * -1` and `LIMIT 1` are one query. */
static bool takes_operand(const struct sql_token *token)
{
    static const char *const words[] = {"SELECT", "WHERE", "AND",  "OR",    "BETWEEN",
                                        "WHEN",   "THEN",  "ELSE", "LIMIT", "OFFSET"};
    if (token->kind == SQL_SYMBOL)
        return !is_one_of(*token->text, ")]");
    for (size_t i = 0; token->kind == SQL_WORD && i < sizeof words / sizeof *words; i++) {
        if (zend_binary_strcasecmp(token->text, token->length, words[i], strlen(words[i])) == 0)
            return true;
    }
    return false;
}

bool sql_next_token(struct sql_lexer *lexer, struct sql_token *token)
{
    token->follows_space = skip_space(lexer);
    if (lexer->at == lexer->end)
        return false;
    token->text = lexer->at;
    token->kind = read_token(lexer);
    token->length = lexer->at - token->text;
    lexer->after_operand = !takes_operand(token);
    return true;
}
