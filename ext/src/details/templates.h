/* Twig and Blade compile each template into PHP code that is named by a hash. This finds the
 * template's own name, without calling any of the program's code. */
#pragma once

#include "base/buffer.h"

/* If `function` is a template's code, appends a name such as `page.html.twig::block_content` or
 * `run_init::users/list.blade.php`. The name is the same for every call of that code. Blade's views
 * are known only by their callers, so only if `frame`, a call of the function, is not NULL. */
bool templates_name(const zend_function *function, const zend_execute_data *frame,
                    struct buffer *name);
