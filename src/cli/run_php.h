/* Turns the user's PHP command line into one that loads our extension, whatever the ini files load.
 * To learn what they load, PHP is run once with the user's ini options but not their script. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/vector.h"

struct php_command {
    const char *program;
    /* PHP's options that choose its settings, and its other ones. The strings are owned. */
    VECTOR(char *) ini_options, other_options;
    /* The script and its arguments, ending in NULL; borrowed. */
    char **rest;
};

/* Whether the name is that of a PHP interpreter. A program such as phpunit is not one, and must not
 * be started just to ask about PHP's settings. */
bool php_is_interpreter(const char *program);

void php_command_init(struct php_command *command, char **argv);
void php_command_deinit(struct php_command *command);

/* Adds `-d name=value`, which overrides the user's own. */
void php_command_set(struct php_command *command, const char *name, const char *value);

/* `extension` is NULL to look in the usual places. An ini file may be written into `folder`.
 * If PHP can't be started, the error's code says why. */
struct error *php_command_load_extension(struct php_command *command, const char *extension,
                                         const char *folder) MUST_USE;

/* The caller frees the array, but not its strings, which are borrowed. */
char **php_command_argv(const struct php_command *command);
