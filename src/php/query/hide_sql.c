#include "php/query/hide.h"

/* Deeper brackets have their values hidden too, but are never folded. */
enum { DEEPEST = 16 };

/* A part of the output; empty for none. */
struct row {
    size_t start, size;
};

struct bracket {
    size_t start;
    bool is_list; /* after IN or ARRAY */
    bool is_row;  /* after VALUES, or after `row_before` */
    bool has_more_than_values;
    struct row row_before;
};

struct hider {
    struct buffer *text;
    struct token last;
    bool in_between; /* from BETWEEN until its second bound */
    struct bracket brackets[DEEPEST];
    size_t depth;
    struct row row; /* that has just ended, if only commas have followed */
};

static struct bracket *open_bracket(struct hider *hider)
{
    return hider->depth - 1 < DEEPEST ? &hider->brackets[hider->depth - 1] : NULL;
}

static bool is_place_for_a_value(const struct hider *hider)
{
    if (token_is_symbol(hider->last, "(,"))
        for (size_t i = 0; i < hider->depth && i < DEEPEST; i++)
            if (hider->brackets[i].is_list || hider->brackets[i].is_row)
                return true;
    return token_is_symbol(hider->last, "=<>|") ||
           token_is_word(hider->last, "LIKE GLOB MATCH REGEXP BETWEEN WHEN THEN ELSE IS") ||
           (hider->in_between && token_is_word(hider->last, "AND"));
}

static bool must_hide(const struct hider *hider, struct token token)
{
    if (token_is_word(token, "NULL TRUE FALSE"))
        return !token_is_word(hider->last, "IS NOT");
    return token.kind == TOKEN_VALUE ||
           (token.kind == TOKEN_AMBIGUOUS && is_place_for_a_value(hider));
}

static void enter(struct hider *hider, struct row row_before)
{
    hider->depth++;
    struct bracket *bracket = open_bracket(hider);
    if (bracket)
        *bracket = (struct bracket){
            .start = hider->text->size - 1,
            .is_list = token_is_word(hider->last, "IN ARRAY"),
            .is_row = row_before.size || token_is_word(hider->last, "VALUES"),
            .row_before = row_before,
        };
}

static struct str text_of(const struct hider *hider, struct row row)
{
    return (struct str){hider->text->data + row.start, row.size};
}

static void leave(struct hider *hider, char symbol)
{
    struct buffer *text = hider->text;
    const struct bracket *closed = open_bracket(hider);
    hider->depth -= hider->depth > 0;
    if (!closed)
        return;
    if (closed->is_list && !closed->has_more_than_values) {
        text->size = closed->start + 1;
        buffer_printf(text, "?%c", symbol);
    } else if (closed->is_row) {
        hider->row = (struct row){closed->start, text->size - closed->start};
        if (str_equal(text_of(hider, hider->row), text_of(hider, closed->row_before)))
            hider->row = closed->row_before;
        text->size = hider->row.start + hider->row.size;
    }
    struct bracket *outer = open_bracket(hider);
    if (outer)
        outer->has_more_than_values |= closed->has_more_than_values;
}

static void append_token(struct hider *hider, struct token token)
{
    bool is_hidden = must_hide(hider, token), is_comma = token_is_symbol(token, ",");
    if (token.is_spaced && hider->last.kind != TOKEN_NONE)
        buffer_append_byte(hider->text, ' ');
    buffer_append(hider->text, is_hidden ? STR("?") : token.text);
    if (is_comma)
        return;
    struct row row_before = hider->row;
    struct bracket *bracket = open_bracket(hider);
    hider->row = (struct row){0};
    if (token_is_symbol(token, "(["))
        enter(hider, row_before);
    else if (token_is_symbol(token, ")]"))
        leave(hider, token.text.data[0]);
    else if (bracket && !is_hidden)
        bracket->has_more_than_values = true;
}

void hide_sql_values(struct str sql, enum sql_dialect dialect, bool is_cut, struct buffer *hidden)
{
    struct sql_scanner scanner = {.rest = sql, .dialect = dialect};
    struct hider hider = {.text = hidden};
    size_t certain = SIZE_MAX;
    for (struct token token; (token = sql_scan(&scanner)).kind != TOKEN_NONE; hider.last = token) {
        append_token(&hider, token);
        if (token_is_word(hider.last, "AND"))
            hider.in_between = false;
        hider.in_between |= token_is_word(token, "BETWEEN");
        if (scanner.met_escaped_quote && hidden->size < certain)
            certain = hidden->size;
    }
    /* The server's mode decides whether a backslash escapes a quote. A quote left unclosed shows
     * that we assumed the wrong one, and so took later strings for SQL. */
    if ((scanner.met_unclosed_quote || is_cut) && certain < hidden->size)
        hidden->size = certain;
}
