#pragma once

#include "base/buffer.h"

/* The standard alphabet, with padding. */
void base64_append(struct buffer *buffer, struct str bytes);
