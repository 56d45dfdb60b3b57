/* Writes a dump in each of its formats. `stacks` comes from `unique_stacks_make`, and `unique`
 * says whether that merged threads. The caller checks the stream for errors. */
#pragma once

#include <stdio.h>

#include "dump/unique_stacks.h"

void dump_write_text(FILE *stream, const struct dump *dump, const unique_stack_list *stacks,
                     bool unique, bool colour);
void dump_write_gstack(FILE *stream, const unique_stack_list *stacks);
void dump_write_json(FILE *stream, const struct dump *dump, const unique_stack_list *stacks,
                     bool unique);

/* The end of the text format: a sentence for each lock that is waited for, and each deadlock. */
void dump_write_verdict(FILE *stream, const struct dump *dump);

/* Appends words such as "flock on /srv/app/cache.lock", with unprintable bytes escaped. */
void describe_wait(struct buffer *text, const struct wait *wait);
