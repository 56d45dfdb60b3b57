/* Cuts SQL into tokens, to find its literals. It takes any bytes. */
#pragma once

#include "base/str.h"

enum sql_dialect { SQL_SQLITE, SQL_MYSQL, SQL_POSTGRES };

enum token_kind {
    TOKEN_NONE,
    TOKEN_WORD, /* a keyword or a name, which may be quoted */
    TOKEN_SYMBOL,
    TOKEN_VALUE,     /* a literal or a placeholder */
    TOKEN_AMBIGUOUS, /* in double quotes, which SQLite takes for a name or else a string */
};

struct token {
    enum token_kind kind;
    struct str text;
    bool is_spaced; /* from the one before, by white space or a comment */
};

/* Set the first two members, and leave the rest zero. */
struct sql_scanner {
    struct str rest;
    enum sql_dialect dialect;
    bool met_escaped_quote, met_unclosed_quote;
    bool wants_operator; /* so a sign is not a part of the next number */
};

/* TOKEN_NONE at the end. */
struct token sql_scan(struct sql_scanner *scanner);

/* Whether it is one of these words, which are in capitals and have a space between them. */
bool token_is_word(struct token token, const char *words);
bool token_is_symbol(struct token token, const char *symbols);
