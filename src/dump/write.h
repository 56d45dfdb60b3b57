/* The forms that a dump is printed in. */
#pragma once

#include "dump/unique_stacks.h"

void dump_print_text(const struct dump *dump, const fold_list *folds, bool unique, bool colour);
void dump_print_gstack(const fold_list *folds);
void dump_print_json(const struct dump *dump, const fold_list *folds, bool unique);

/* The end of the text form: a sentence for each lock that is waited for, and each deadlock. */
void dump_print_verdict(const struct dump *dump);

/* "flock on /srv/app/cache.lock", made printable. */
void describe_wait(struct buffer *text, const struct wait *wait);
