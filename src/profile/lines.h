/* A call tree added up by line of source. As in a summary, a stack counts once for each line on it,
 * however often it passes through that line. */
#pragma once

#include "profile/key_sums.h"

/* Each function has at most one whose number is 0, which stands for all its unknown lines. */
struct line {
    uint32_t function;
    uint32_t number;
    struct str file;
};

struct line_table {
    const struct profile *tree;
    VECTOR(struct line) lines;
    uint32_t *node_lines; /* for each of the tree's nodes, an index into `lines` */
    bool any_known;

    /* Private. */
    struct key_sums sums;
};

/* Borrows `tree`, which must have passed `profile_check_range`. */
void line_table_init(struct line_table *table, const struct profile *tree);
void line_table_deinit(struct line_table *table);

/* Each of these two gives one value per metric. */
static inline const int64_t *line_inclusive(const struct line_table *table, size_t line)
{
    return &table->sums.inclusive[line * table->tree->metric_count];
}

static inline const int64_t *line_self(const struct line_table *table, size_t line)
{
    return &table->sums.self[line * table->tree->metric_count];
}
