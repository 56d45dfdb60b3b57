/* What functions, files and evaluated code are called in a profile. Each function appends. */
#pragma once

#include "base/buffer.h"

#define NAME_ROOT "main()"
#define NAME_SEPARATOR "==>"

/* Whether the frame is a call at all. The engine's bookkeeping frames are not, and the script
 * that the request runs is main() itself. */
bool name_exists(const zend_execute_data *frame);

/* `function`, `Class::method`, `run_init::dir/file.php` or `eval`. */
void name_function(struct buffer *name, const zend_function *function);

/* The last two parts of a path. */
const char *name_short_path(const char *path);

/* Whether other functions may have this one's name. */
bool name_is_anonymous(const zend_function *function);

/* Takes out what would break a reader of profiles: NULs and the separator. */
void name_sanitize(struct buffer *name);
