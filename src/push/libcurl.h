/* libcurl, loaded on first use: linking it would add dozens of libraries to every start. */
#pragma once

/* libcurl checks arguments with macros, which can't wrap a call through a pointer. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/error.h"

// clang-format off
#define LIBCURL_FUNCTIONS(X) \
    X(easy_cleanup) X(easy_getinfo) X(easy_init) X(easy_perform) X(easy_setopt) X(easy_strerror) \
    X(free) X(slist_append) X(slist_free_all) X(url) X(url_cleanup) X(url_get) X(url_set)
// clang-format on

/* `libcurl.easy_init` is `curl_easy_init`, once `libcurl_load` has succeeded. */
extern struct libcurl {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
} libcurl;

/* Call it before starting threads. */
struct error *libcurl_load(void) MUST_USE;
