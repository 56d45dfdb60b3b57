/* The dates that a shell loop prints between its stacks, and the times that they give to those. */
#pragma once

#include "formats/tools/stack_times.h"

/* The time of a line that holds only a date: from `date`, or a `TS` line of pt-pmp. Else 0. */
int64_t log_date_parse(struct str text);

/* One line with a date. All zeroes stands for none. */
struct log_date {
    int64_t time_ns;
    uint64_t line;
};

/* All zeroes is empty. */
struct log_dates {
    struct log_date last;

    /* Private. */
    struct stack_times times;
    VECTOR(uint64_t) used_lines; /* by thread: the line of its last stack's date */
    int64_t first_ns;
    bool time_passes;
};

void log_dates_deinit(struct log_dates *dates);

/* Makes the line the last date, if it is one. */
void log_dates_read(struct log_dates *dates, struct str text, uint64_t line);

/* Gives the date to a sample of the profile. A date holds for one stack of each thread: when any
 * further ones were taken is unknown. */
void log_dates_use(struct log_dates *dates, struct log_date date, struct profile *profile,
                   uint32_t sample);

/* Gives the profile its time log, unless all its stacks are of one moment. */
void log_dates_apply(struct log_dates *dates, struct profile *profile);
