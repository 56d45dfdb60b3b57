/* What the readers of var_export's and print_r's text share. Each parses its syntax into Jansson's
 * values, so that xhprof's array is then read as it is from JSON. */
#pragma once

#include <jansson.h>

#include "formats/io/input_file.h"

struct php_text {
    struct str all; /* with LF alone at its lines' ends */
    struct str rest;
    size_t depth, values;
};

struct php_syntax {
    /* Moves `rest` to the next array that starts a line's text; false if there is none. */
    bool (*find_array)(struct str *rest);
    /* On failure `rest` is at the place, and `array` is NULL. */
    struct error *(*parse_array)(struct php_text *text, json_t **array);
};

/* Gives the sink each run in the input. A script's other output may stand around them. */
struct error *php_text_read(const struct php_syntax *syntax, struct input_file *input,
                            struct profile_sink *sink) MUST_USE;

/* For text that starts with an array: whether it shows any sign of being a run, rather than some
 * other PHP data. */
bool php_text_may_be_run(struct str text);

/* Starts an array, within the limit of nesting; `php_text_close` follows if it succeeds. */
struct error *php_text_open(struct php_text *text, json_t **array) MUST_USE;

/* Ends the array and returns `error`. If there is an error, it also frees the array. */
struct error *php_text_close(struct php_text *text, struct error *error, json_t **array) MUST_USE;

/* Takes `value` over, also on failure. */
struct error *php_text_add(struct php_text *text, json_t *array, struct str key,
                           json_t *value) MUST_USE;

/* The error for `rest` not starting with what was expected. */
struct error *php_text_unexpected(const struct php_text *text, const char *expected) MAKES_ERROR;
struct error *php_text_cut_off(void) MAKES_ERROR;
struct error *php_text_object_refused(void) MAKES_ERROR;
