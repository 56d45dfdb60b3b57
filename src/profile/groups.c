#include "profile/groups.h"

#include "profile/copy.h"
#include "profile/filter.h"
#include "profile/merge.h"
#include "profile/metric.h"

void groups_deinit(struct groups *groups)
{
    vector_each (group, &groups->list)
        profile_deinit(&group->profile);
    vector_deinit(&groups->list);
    string_table_deinit(&groups->values);
}

static uint32_t find_group(struct groups *groups, struct str value)
{
    uint32_t id = string_table_intern(&groups->values, value);
    if (id == groups->list.count) {
        vector_push(&groups->list, (struct group){.value = groups->values.strings.items[id]});
        profile_init(&vector_last(&groups->list)->profile, PROFILE_TREE);
    }
    return id;
}

/* Adds the rows that belong to one group, and sets them to NO_ID in `row_groups`. */
static struct error *add_part(struct groups *groups, const struct profile *profile,
                              uint32_t *row_groups, uint32_t group)
{
    bool *wanted = xcalloc(profile_row_count(profile), sizeof *wanted);
    for (size_t row = 0; row < profile_row_count(profile); row++) {
        wanted[row] = row_groups[row] == group;
        if (wanted[row])
            row_groups[row] = NO_ID;
    }
    struct profile part;
    profile_init_like(&part, profile, profile->shape);
    struct error *error = profile_copy_rows(&part, profile, wanted);
    if (!error)
        error = profile_merge(&groups->list.items[group].profile, &part);
    profile_deinit(&part);
    free(wanted);
    return error;
}

struct error *groups_add(struct groups *groups, const struct profile *profile)
{
    struct error *error =
        groups->list.count ? profile_check_units(&groups->list.items[0].profile, profile) : NULL;
    if (error)
        return error;
    uint32_t *row_groups = xcalloc(profile_row_count(profile), sizeof *row_groups);
    for (size_t row = 0; row < profile_row_count(profile); row++)
        row_groups[row] = find_group(groups, profile_row_label(profile, row, groups->key));
    for (size_t row = 0; !error && row < profile_row_count(profile); row++)
        if (row_groups[row] != NO_ID)
            error = add_part(groups, profile, row_groups, row_groups[row]);
    free(row_groups);
    return error;
}
