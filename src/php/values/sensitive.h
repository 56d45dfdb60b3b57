/* Which parameters are marked #[SensitiveParameter]. PHP marks its own only from 8.2 on, so
 * builtins are also known by name. Where the marks can't be read, the answer is yes. */
#pragma once

#include "php/values/reader.h"

/* A quick test: false means that no parameter is sensitive. */
bool may_have_sensitive_parameter(const struct value_reader *reader, const struct zframe *frame);

bool is_sensitive_parameter(const struct value_reader *reader, uint64_t function, uint32_t index);

/* Whether the constructor of the class, or of an ancestor, has a sensitive parameter so named. */
bool is_sensitive_property(const struct value_reader *reader, uint64_t class, struct str name);
