/* The JSON that the viewer draws. web/model/data.js says what each member holds. */
#pragma once

#include <stdio.h>

#include "profile/diff.h"
#include "profile/filter.h"
#include "profile/runs.h"

struct page_content {
    struct str title;
    /* Those that every profile has; the page opens on the first. */
    struct metric metrics[PROFILE_MAX_METRICS];
    size_t metric_count;
    const struct str *notes;
    size_t note_count;
    const struct profile *profiles; /* one, or a diff's two */
    const struct diff *diff;        /* may be NULL */
    const struct run_list *runs;    /* NULL if they are not to be listed */
    const struct filter *filter;    /* may be NULL */
    bool with_source;
    const char *source_folder; /* as `excerpt_read` takes it */
    struct warnings *warnings; /* is told of source that is left out */
};

struct error *html_write_data(const struct page_content *content, FILE *stream) MUST_USE;
