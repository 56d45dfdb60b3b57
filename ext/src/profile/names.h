/* The names that functions, files and evaluated code have in a profile. */
#pragma once

#include "base/buffer.h"

#define NAME_ROOT "main()"
#define NAME_COLLECTOR "(garbage collector)"
#define NAME_SEPARATOR "==>"

/* Whether the frame is a call that a profile shows. The engine's own bookkeeping frames are not.
 * Nor is the request's main script, which is main() itself. */
bool frame_is_call(const zend_execute_data *frame);

/* Appends `function`, `Class::method`, `run_init::dir/file.php` or `eval`. */
void name_function(struct buffer *name, const zend_function *function);

/* The last two parts of a path. */
const char *name_short_path(const char *path);

/* Whether it is a closure or a method of an anonymous class, whose name others may share. */
bool name_is_anonymous(const zend_function *function);

/* Changes what would break a reader of profiles: a NUL becomes a space, and the separator `==>`
 * becomes `== >`. */
void name_sanitize(struct buffer *name);
