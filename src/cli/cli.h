/* What the subcommands share: their description, and how they speak to the user. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/str.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* or done only in part */
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
};

struct cli_option {
    int key;           /* its letter if it has one, else a number from LONG_ONLY on */
    const char *name;  /* without the dashes */
    const char *value; /* what it takes, as the help shows it: "FILE"; NULL for a switch */
    const char *help;  /* may have several lines */
};

enum { LONG_ONLY = 256 };

struct command {
    const char *name;
    const char *summary;               /* one line, for the list of subcommands */
    const char *usage;                 /* what follows "xhstack NAME ", a line for each form */
    const char *description;           /* a paragraph, wrapped at 80 columns */
    const struct cli_option *options;  /* ends with {0}; --help is implied */
    const char *examples;              /* whole command lines, and lines of "# comment" */
    bool runs_a_program;               /* options end at the first other argument */
    int (*run)(int argc, char **argv); /* argv[0] is its name; returns the exit status */
};

extern const struct command dump_command, record_command, top_command, watch_command, heap_command,
    run_command, report_command, diff_command, convert_command, push_command;

/* "xhstack: <message>" on standard error, with control characters spelled out. */
void cli_say(const char *format, ...) PRINTF_LIKE(1);

/* Shows a status line on standard error, which must be a terminal, in place of the previous one. An
 * empty line removes it. */
void cli_set_status(struct str line);

/* Says the error, frees it, and returns EXIT_FAILED. With NULL, returns EXIT_DONE. */
int cli_result(struct error *error);

/* Says what is wrong and where the help is, and returns EXIT_USAGE. */
int cli_usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* Warnings that go to `cli_say`. */
extern struct warnings cli_warnings;

/* Whether the stream is a terminal that wants colour. */
bool cli_colour(FILE *stream);

/* The terminal's width; else $COLUMNS; else 0, for no limit. */
unsigned cli_columns(FILE *stream);

/* From now on SIGINT, SIGTERM and SIGHUP only make `cli_interrupted` true, and cut a sleep short.
 * A second one, a second later or more, ends the program. */
void cli_catch_interrupts(void);
bool cli_interrupted(void);

/* Makes a write that would raise this signal fail like any other. */
void cli_survive_signal(int number);

/* Sends each interrupt that didn't come from the terminal on to `pid`; 0 for nobody. */
void cli_forward_interrupts(pid_t pid);
