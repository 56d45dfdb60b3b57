#include "profile/mix.h"

#include "base/text.h"

static struct str describe(struct diff *diff, const double compared[2])
{
    const double *runs = diff->tally->runs;
    uint64_t left_out = (uint64_t)(runs[BEFORE] + runs[AFTER] - compared[BEFORE] - compared[AFTER]);
    if (!diff->by_path)
        return STR("the sides hold different mixes of paths, and share too few to compare path by "
                   "path, so a change may come from the mix and not from the code");
    struct str note = STR("the sides hold different mixes of paths, so each path is compared with "
                          "itself, and weighs as much as it did before");
    if (left_out == 0)
        return note;
    return arena_printf(&diff->arena,
                        "%.*s; this leaves out %s run%s with too little to compare with",
                        STR_ARG(note), grouped((int64_t)left_out).text, plural(left_out));
}

void mix_choose(struct diff *diff)
{
    const struct tally *tally = diff->tally;
    double compared[2] = {0};
    for (size_t i = 0; i < tally->paths.strings.count; i++) {
        const double *runs = tally->strata[i].runs;
        struct path_change path = {.path = tally->paths.strings.items[i],
                                   .runs = {runs[BEFORE], runs[AFTER]}};
        diff->mixes_differ |=
            runs[BEFORE] * tally->runs[AFTER] != runs[AFTER] * tally->runs[BEFORE];
        for (int side = BEFORE; side <= AFTER && mix_can_compare(&path); side++)
            compared[side] += runs[side];
        vector_push(&diff->paths, path);
    }
    if (diff->paths.count < 2) {
        diff->paths.count = 0;
        return;
    }

    /* With equal mixes the plain averages are fair, so no run is left out for the sake of paths. */
    double needed = diff->mixes_differ ? 0.5 : 1;
    diff->by_path = compared[BEFORE] >= needed * tally->runs[BEFORE] ||
                    compared[AFTER] >= needed * tally->runs[AFTER];
    vector_each (path, &diff->paths)
        if (diff->by_path && mix_can_compare(path))
            path->weight = path->runs[BEFORE] / compared[BEFORE];
    if (diff->mixes_differ)
        vector_push(&diff->notes, describe(diff, compared));
}
