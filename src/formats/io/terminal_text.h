/* What a terminal adds to text that is saved or pasted from it. */
#pragma once

#include "base/buffer.h"

/* The line without colours, pagers' prompts, and what a carriage return overwrote.
 * The result points into `line` or `scratch`. */
struct str terminal_clean_line(struct str line, struct buffer *scratch);

/* A shell's or gdb's prompt, with or without a command: "[root@db1 ~]# date". */
bool terminal_is_prompt(struct str line);

/* The line that starts or ends a block of code in Markdown, as in a ticket. */
static inline bool terminal_is_fence(struct str line)
{
    return str_starts_with(line, STR("```"));
}

/* Whether the text holds a time of day, "10:14:07", or a date, "2026-03-03". */
bool terminal_has_date(struct str text);
