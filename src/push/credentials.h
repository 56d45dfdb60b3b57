/* The credentials that are sent to a server. None can be given as an option, where `ps` would show
 * it. */
#pragma once

#include "base/error.h"

/* Each is NULL when not given, and holds no control character. All zeroes is empty. */
struct credentials {
    char *user, *password; /* XHSTACK_PUSH_USER, XHSTACK_PUSH_PASSWORD */
    char *token;           /* XHSTACK_PUSH_TOKEN */
    char *tenant;          /* XHSTACK_PUSH_TENANT */
};

/* Reads them from the environment, and then from the NAME=VALUE lines of the file at `path`, unless
 * that is NULL. */
struct error *credentials_read(const char *path, struct credentials *credentials) MUST_USE;
void credentials_deinit(struct credentials *credentials);
