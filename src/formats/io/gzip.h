#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends `bytes`, compressed. */
struct error *gzip_compress(struct str bytes, struct buffer *gzipped) MUST_USE;
