/* The user's command line, taken apart so that settings can be added to it. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(char *) word_list;

/* It owns all its strings. */
struct php_command {
    word_list launcher; /* "env" and its arguments, if the command starts so */
    char *program;      /* the interpreter */
    /* PHP's options that choose its settings, each as one word such as "-dname=value", and its
     * other ones. */
    word_list ini_options, other_options;
    word_list rest; /* the script and its arguments */
    bool has_jit;   /* known once the extension is loaded */
};

/* Takes `php …`, a PHP script that is found as a shell would find it, and either of them after
 * `env`. Any other program is refused, since it must not be started just to ask whether it is PHP.
 * Initialises `command`, also on failure. */
struct error *php_command_parse(char *const *argv, struct php_command *command) MUST_USE;

/* The same interpreter in the same environment, with no options and no script. */
void php_command_init_bare(struct php_command *bare, const struct php_command *command);
void php_command_deinit(struct php_command *command);

/* Adds a `-d name=value` that the user's own overrides. */
void php_command_suggest(struct php_command *command, const char *name, const char *value);

/* These two override what the user gave: a `-d name=value`, and a variable of the environment. */
void php_command_set(struct php_command *command, const char *name, const char *value);
void php_command_export(struct php_command *command, const char *name, const char *value);

/* The caller frees the array, but not its strings, which are borrowed. */
char **php_command_argv(const struct php_command *command);
