/* Which PHP a process runs, and where its parts are. */
#pragma once

#include "php/layout.h"
#include "php/tsrm.h"

/* PHP's server APIs. Each keeps the URI that the client asked for in a different place. */
enum php_server {
    SERVER_OTHER,
    SERVER_FASTCGI,
    SERVER_APACHE,
    SERVER_BUILT_IN,
    SERVER_EMBEDDED,
    SERVER_FRANKENPHP,
};

struct php_build {
    const struct arch *arch;
    struct php_layout layout;
    enum php_server server;
    bool thread_safe;
    struct php_globals globals; /* the main thread's, unless it is thread-safe */
    struct tsrm tsrm;           /* if it is */
    struct exported_symbol execute_ex;
};

/* `*found` is false for a process without PHP. Errors are those of `php_open`. */
struct error *php_build_find(struct address_space *space, struct memory *memory,
                             const char *layout_path, struct php_build *build,
                             bool *found) MUST_USE;

/* The version and kind of build, as PHP's Core module records them. */
struct php_identity {
    uint32_t api;
    bool debug, thread_safe;
    char version[24]; /* empty if it doesn't start with a version number */
};

struct error *php_identify(struct memory *memory, uint64_t module_registry,
                           struct php_identity *identity) MUST_USE;

/* Chooses the user's layout if it was made for this build of PHP, and otherwise the built-in one.
 * `layout_path` may be NULL. */
struct error *php_choose_layout(const struct arch *arch, const struct php_identity *identity,
                                const char *layout_path, struct php_layout *layout) MUST_USE;
