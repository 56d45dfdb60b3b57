#include "profile/match.h"

uint32_t *profile_match_functions(const struct profile *to, const struct profile *from,
                                  enum match_purpose purpose)
{
    (void)purpose;
    uint32_t *matches = xcalloc(from->functions.count, sizeof *matches);
    for (uint32_t id = 0; id < from->functions.count; id++)
        matches[id] = profile_find_function(to, profile_name(from, id));
    return matches;
}
