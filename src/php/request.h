/* The request that a PHP process is serving. */
#pragma once

#include "php/php.h"
#include "php/stack/vm_copy.h"

/* All zeroes is empty. */
struct request_text {
    struct buffer method, script, sent_uri, shown_uri;
};

void request_text_deinit(struct request_text *text);

/* What can't be read, or doesn't look right, is left empty. `request` borrows from `text`. */
void request_read(const struct vm_copy *vm, bool show_query, struct request_text *text,
                  struct php_request *request);

/* Appends `uri`, writing "***" for each value in its query and for each part that has no name. */
void request_hide_query(struct str uri, struct buffer *hidden);
