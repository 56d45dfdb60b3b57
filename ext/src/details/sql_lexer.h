/* Splits SQL just finely enough to tell its values from the rest. Any bytes are accepted. */
#pragma once

#include "base/compat.h"

/* The dialects of SQL differ in where a literal ends. */
enum dialect { DIALECT_SQLITE, DIALECT_MYSQL, DIALECT_POSTGRES };

enum sql_kind {
    /* A keyword, or a name with or without quotes. */
    SQL_WORD,
    SQL_SYMBOL,
    /* A literal or a placeholder. */
    SQL_VALUE,
    /* SQLite's "text", which is either. */
    SQL_NAME_OR_STRING,
};

struct sql_token {
    enum sql_kind kind;
    const char *text;
    size_t length;
    /* White space or a comment came before it. */
    bool follows_space;
};

/* Set the first three fields, and the rest to zero. */
struct sql_lexer {
    const char *at, *end;
    enum dialect dialect;
    /* The last token was an operand, so a + or - that follows is an operator, not a sign. */
    bool after_operand;
    /* Whether it has met a backslash before a quote, and a quote that is never closed. */
    bool saw_backslash_quote, saw_open_quote;
};

/* Returns false at the end of the SQL. */
bool sql_next_token(struct sql_lexer *lexer, struct sql_token *token);
