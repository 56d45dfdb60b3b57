/* The commands that phpredis sends, as in `Redis::hGet#HGET user:?`. Values are never shown. */
#pragma once

#include "base/buffer.h"

/* Whether the builtin with this name is a method of phpredis that sends a command. */
bool redis_sends_command(const zend_string *name);

/* Appends the command of the call in `frame`, and its key if it begins with one. Unless
 * `is_verbatim`, only a first word before a colon is left of the key, as the rest often names a
 * user or a session. */
bool redis_append_command(struct buffer *name, const zend_execute_data *frame, bool is_verbatim);
