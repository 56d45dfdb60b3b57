/* What is shown of the values in a PHP frame. All strings hold bytes from the target. */
#pragma once

#include "base/str.h"

struct php_variables {
    const struct php_variable *items;
    size_t count;
    size_t omitted; /* how many more there are */
};

/* The scalars come first. */
enum php_type {
    PHP_NULL,
    PHP_BOOL,
    PHP_INTEGER,
    PHP_FLOAT,
    PHP_STRING,
    PHP_ARRAY,
    PHP_OBJECT,
    PHP_ENUM,
    PHP_CLOSURE,
    PHP_RESOURCE,
    PHP_SENSITIVE,
    PHP_IN_JIT,  /* a scalar of which JIT code may have a newer value in a register */
    PHP_UNKNOWN, /* its memory could not be read */
};

struct php_variable {
    struct str name; /* without a "$" */
    enum php_type type;
    bool is_cut;     /* `text` is only the start of the string */
    int64_t integer; /* also a bool, a string's length, an array's size and a resource's id */
    double number;
    struct str text;   /* a string, an object's class, or a closure's function */
    struct str detail; /* an enum's case, or where a closure is declared */
    struct php_variables properties;
};

struct php_frame_values {
    bool has_arguments, has_locals;
    struct php_variables arguments, locals;
};
