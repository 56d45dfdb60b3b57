/* The options that say where profiles go, and under what name: those of push and record. */
#pragma once

#include "cli/options.h"
#include "push/server.h"

struct push_options {
    struct server_options server; /* its protocol is NULL until a server is named */
    struct packing packing;

    /* Private. Each warning from packing is printed once, and not for every profile. */
    struct warnings warn_once;
    struct string_table warned;
    struct id_map taken_times;
};

enum {
    OPTION_PYROSCOPE = 400,
    OPTION_XHGUI,
    OPTION_SERVICE,
    OPTION_ADD_LABEL,
    OPTION_LABEL_PATHS,
    OPTION_CREDENTIALS,
    OPTION_CA_FILE,
    OPTION_TIMEOUT,
    OPTION_MAX_STACKS,
    OPTION_MAX_BYTES,
    AFTER_PUSH_OPTIONS,
};

/* Rows for a subcommand's table of options, to follow those that name a server. */
// clang-format off
#define PUSH_OPTIONS \
    {OPTION_SERVICE, "service", "NAME", "the name that the server files the profiles under"}, \
    {OPTION_ADD_LABEL, "label", "KEY=VALUE", "a label for every profile; may be repeated"}, \
    {OPTION_LABEL_PATHS, "label-paths", NULL, "also label by PHP request path, if there are few"}, \
    {OPTION_CREDENTIALS, "credentials", "FILE", "read XHSTACK_PUSH_USER, _PASSWORD, _TOKEN and\n" \
                                                "_TENANT from here, not only the environment"}, \
    {OPTION_CA_FILE, "ca-file", "FILE", "trust these certificates instead of the system's"}, \
    {OPTION_TIMEOUT, "timeout", "TIME", "how long one request may take (10s)"}, \
    {OPTION_MAX_STACKS, "max-stacks", "N", "split for Pyroscope past this many stacks (16000)"}, \
    {OPTION_MAX_BYTES, "max-bytes", "N", "split for Pyroscope past this size (1048576)"}
// clang-format on

void push_options_init(struct push_options *push);
void push_options_deinit(struct push_options *push);

/* Takes in the current option, whose key is one of those above. */
void push_options_read(struct push_options *push, const struct options *options);

/* Call it once all options are read and a server is named. Ends the program if that server would
 * refuse the labels. */
void push_options_check(const struct push_options *push, const struct options *options);
