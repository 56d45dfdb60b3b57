/* Reading a subcommand's options. Wrong usage is reported here and ends the program, as does
 * --help, so read them all before starting any work. */
#pragma once

#include <stdint.h>

#include "cli/cli.h"

struct options {
    const struct command *command;
    int argc;
    char **argv;

    const struct cli_option *current; /* the option last read, */
    const char *value;                /* and its value */

    char **operands; /* once all options are read: the other arguments, ending in NULL */
    int operand_count;
    bool after_dashes; /* "--" stood before them, in a subcommand that runs a program */
};

/* Start with `struct options options = {.command = …, .argc = argc, .argv = argv}`.
 * Returns the next option's key, or 0 after the last. Where a subcommand has -p and runs a program,
 * process ids ahead of that program come as if each had -p before it. */
int options_next(struct options *options);

/* Whether the word has nothing but digits, commas and white space. */
bool is_pid_list(const char *word);

/* The current option's value, within the bounds. */
int64_t option_integer(const struct options *options, int64_t lowest, int64_t highest);
double option_number(const struct options *options, double lowest, double highest);

/* The same for a TIME, which is seconds or has a unit: "2", "0.5s", "200ms", "5m". The bounds are
 * in seconds, and the result is in nanoseconds. */
int64_t option_time_ns(const struct options *options, double lowest, double highest);

/* The value's position among the alternatives in the option's help: 1 for "b" in "a|b|c". */
int option_choice(const struct options *options);

/* Reports wrong usage and ends the program. */
_Noreturn void options_fail(const struct options *options, const char *format, ...) PRINTF_LIKE(2);

void command_print_help(const struct command *command);
