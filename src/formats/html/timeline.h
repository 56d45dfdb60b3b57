/* The page's timeline. web/timeline/log.js says what each member holds. */
#pragma once

#include "formats/html/page.h"

/* Writes the member "timeline", if the profile has times. */
struct error *page_write_timeline(struct page *page, const struct profile *profile) MUST_USE;
