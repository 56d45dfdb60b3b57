/* cmocka, with what it needs before it, and assertions on the project's own types. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/str.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_str(actual, expected)            \
    do {                                        \
        char *actual_ = str_dup(actual);        \
        assert_string_equal(actual_, expected); \
        free(actual_);                          \
    } while (0)

#define assert_ok(call)                      \
    do {                                     \
        struct error *error_ = (call);       \
        if (error_)                          \
            fail_msg("%s", error_->message); \
    } while (0)

/* The call fails, with `part` in its message. */
#define assert_error(call, part)                                                             \
    do {                                                                                     \
        struct error *error_ = (call);                                                       \
        if (!error_ || !strstr(error_->message, part))                                       \
            fail_msg("expected '%s', got '%s'", part, error_ ? error_->message : "success"); \
        error_free(error_);                                                                  \
    } while (0)
