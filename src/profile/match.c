/* Most functions are in both profiles just as they are. The rest are taken in groups that share a
 * name and a file. For each group we choose the file in the other profile that fits best, and then
 * pair the functions by their lines. */
#include "profile/match.h"

#include "profile/relocation.h"
#include "profile/source_digest.h"

/* Pairing by line takes cubic time, so larger groups are paired only if they are of one size. */
enum { LARGEST_GROUP_TO_SHIFT = 64 };

/* How well two namesakes fit; a better fit is larger. */
enum fit {
    FIT_NONE,
    FIT_MOVED,
    FIT_NAME,
    FIT_MODULE,
    FIT_RELOCATED, /* plus the paths' likeness */
    FIT_PATH = 1 << 20,
    FIT_OFFSET,
};

struct member {
    const struct function *function;
    uint32_t id;
};

typedef VECTOR(struct member) member_list;

struct group {
    const struct member *members; /* in order of position */
    size_t count;
};

struct matcher {
    const struct profile *to, *from;
    enum match_purpose purpose;
    uint32_t *matches;
    bool *taken; /* by function of `to` */
    struct relocations relocations;
    struct string_table shifted_files; /* of `from`: a named function is on another line in `to` */
    member_list candidates;
    member_list closures; /* of `to` */
};

bool function_is_anonymous(const struct function *function)
{
    return str_contains(function->name, STR("{closure")) ||
           str_contains(function->name, STR("{lambda")) ||
           str_contains(function->name, STR("@anonymous")) ||
           str_ends_with(function->name, STR("operator()"));
}

static bool is_sole(const struct profile *profile, struct str name)
{
    return profile_next_namesake(profile, profile_find_function(profile, name)) == NO_ID;
}

static bool pair(struct matcher *matcher, uint32_t theirs, uint32_t ours)
{
    if (ours == NO_ID || matcher->taken[ours] || matcher->matches[theirs] != NO_ID)
        return false;
    matcher->matches[theirs] = ours;
    matcher->taken[ours] = true;
    return true;
}

/* Choosing the file. */

/* "libssl" for libssl.so.3, and nothing for a program, which is often renamed between builds. */
static struct str library_name(struct str path)
{
    struct str name = STR(""), version;
    str_cut(str_basename(path), STR(".so"), &name, &version);
    return str_take(name, name.size ? strcspn(name.data, "-.") : 0);
}

static enum fit fit_of_modules(struct str ours, struct str theirs)
{
    if (ours.size == 0 || theirs.size == 0)
        return FIT_NAME;
    if (str_equal(str_basename(ours), str_basename(theirs)))
        return FIT_MODULE;
    return str_equal(library_name(ours), library_name(theirs)) ? FIT_NAME : FIT_NONE;
}

static bool is_builtin(const struct function *function)
{
    return function->kind == CODE_PHP && function->file.size == 0;
}

static bool are_one_build(const struct matcher *matcher, const struct function *ours,
                          const struct function *theirs)
{
    struct str build_id = matcher->to->modules.items[ours->module].build_id;
    return build_id.size &&
           str_equal(build_id, matcher->from->modules.items[theirs->module].build_id);
}

static unsigned fit_of(struct matcher *matcher, const struct function *ours,
                       const struct function *theirs)
{
    if (ours->kind && theirs->kind && ours->kind != theirs->kind)
        return FIT_NONE;
    bool have_files = ours->file.size && theirs->file.size;
    if (have_files && str_equal(ours->file, theirs->file))
        return FIT_PATH;
    if (are_one_build(matcher, ours, theirs) && (have_files || (ours->offset && theirs->offset)))
        return ours->offset && ours->offset == theirs->offset ? FIT_OFFSET : FIT_NONE;

    unsigned fit = FIT_NONE;
    if (have_files) {
        unsigned likeness = relocations_likeness(&matcher->relocations, ours->file, theirs->file);
        fit = likeness ? FIT_RELOCATED + likeness : FIT_NONE;
    } else if (!(is_builtin(ours) && theirs->file.size) &&
               !(is_builtin(theirs) && ours->file.size)) {
        fit = fit_of_modules(matcher->to->modules.items[ours->module].path,
                             matcher->from->modules.items[theirs->module].path);
    }
    if (fit == FIT_NONE && matcher->purpose == MATCH_TO_COMPARE && !function_is_anonymous(ours) &&
        is_sole(matcher->to, ours->name) && is_sole(matcher->from, ours->name))
        return FIT_MOVED;
    return fit;
}

/* From PHP 8.4 on, a closure's name ends in its path and line, which change with a deployment. */
static struct str name_without_place(const struct function *function)
{
    struct str class, place;
    if (function->line == 0 || !str_cut(function->name, STR("{closure"), &class, &place))
        return function->name;
    return str_take(function->name, function->name.size - place.size);
}

static bool is_closure(const struct function *function)
{
    return name_without_place(function).size < function->name.size;
}

static int compare_places(const struct function *a, const struct function *b)
{
    int order = str_compare(name_without_place(a), name_without_place(b));
    order = order ? order : str_compare(a->file, b->file);
    order = order ? order : COMPARE(a->module, b->module);
    return order ? order : COMPARE(a->kind, b->kind);
}

static int compare_members(const void *left, const void *right)
{
    const struct function *a = ((const struct member *)left)->function;
    const struct function *b = ((const struct member *)right)->function;
    int order = compare_places(a, b);
    order = order ? order : COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->offset, b->offset);
}

static int compare_offsets(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return COMPARE(a->function->offset, b->function->offset);
}

static void consider(struct matcher *matcher, uint32_t id, const struct function *theirs,
                     unsigned *best)
{
    const struct function *ours = &matcher->to->functions.items[id];
    unsigned fit = matcher->taken[id] ? FIT_NONE : fit_of(matcher, ours, theirs);
    if (fit > *best)
        matcher->candidates.count = 0;
    if (fit >= *best) {
        *best = fit;
        vector_push(&matcher->candidates, (struct member){ours, id});
    }
}

/* Lists the free functions of `to` that fit best, and returns how well. */
static unsigned find_candidates(struct matcher *matcher, const struct function *theirs)
{
    unsigned best = FIT_MOVED;
    matcher->candidates.count = 0;
    for (uint32_t id = profile_find_function(matcher->to, theirs->name); id != NO_ID;
         id = profile_next_namesake(matcher->to, id))
        consider(matcher, id, theirs, &best);
    if (is_closure(theirs)) {
        struct str name = name_without_place(theirs);
        vector_each (closure, &matcher->closures)
            if (str_equal(str_basename(closure->function->file), str_basename(theirs->file)) &&
                str_equal(name_without_place(closure->function), name) &&
                !str_equal(closure->function->name, theirs->name))
                consider(matcher, closure->id, theirs, &best);
    }
    return matcher->candidates.count ? best : FIT_NONE;
}

/* Pairing within a file. */

enum version { VERSION_UNKNOWN, VERSION_SAME, VERSION_EDITED };

static enum version compare_versions(const struct matcher *matcher, const struct function *ours,
                                     const struct function *theirs)
{
    if (are_one_build(matcher, ours, theirs))
        return VERSION_SAME;
    uint64_t our_digest = profile_source_digest(matcher->to, ours->file);
    uint64_t their_digest = profile_source_digest(matcher->from, theirs->file);
    if (our_digest && their_digest && our_digest != their_digest)
        return VERSION_EDITED;
    if (string_table_find(&matcher->shifted_files, theirs->file) != NO_ID)
        return VERSION_EDITED;
    return our_digest > DIGEST_NONE_FITS && their_digest ? VERSION_SAME : VERSION_UNKNOWN;
}

static int64_t shift_between(struct member ours, struct member theirs)
{
    return (int64_t)theirs.function->line - ours.function->line;
}

/* Counts the functions whose lines differ by `shift`. With a matcher, it pairs them too. */
static size_t pair_at_shift(struct matcher *matcher, struct group ours, struct group theirs,
                            int64_t shift)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < ours.count && j < theirs.count;) {
        int64_t found = shift_between(ours.members[i], theirs.members[j]);
        if (found == shift && matcher)
            pair(matcher, theirs.members[j].id, ours.members[i].id);
        count += found == shift;
        i += found >= shift;
        j += found <= shift;
    }
    return count;
}

/* The shift that pairs the most functions, and of several such, the smallest. */
static int64_t best_shift(struct group ours, struct group theirs, size_t *most)
{
    int64_t best = 0;
    *most = pair_at_shift(NULL, ours, theirs, 0);
    if (ours.count > LARGEST_GROUP_TO_SHIFT || theirs.count > LARGEST_GROUP_TO_SHIFT)
        return 0;
    for (size_t i = 0; i < ours.count * theirs.count; i++) {
        int64_t shift = shift_between(ours.members[i % ours.count], theirs.members[i / ours.count]);
        size_t count = pair_at_shift(NULL, ours, theirs, shift);
        if (count > *most || (count == *most && llabs(shift) < llabs(best))) {
            *most = count;
            best = shift;
        }
    }
    return best;
}

static void pair_in_order(struct matcher *matcher, struct group ours, struct group theirs)
{
    for (size_t i = 0; ours.count == theirs.count && i < ours.count; i++)
        pair(matcher, theirs.members[i].id, ours.members[i].id);
}

static bool has_line(const struct function *function)
{
    return function->line && !function->line_is_sampled;
}

static void pair_by_line(struct matcher *matcher, struct group ours, struct group theirs)
{
    const struct function *our = ours.members->function, *their = theirs.members->function;
    enum version version = compare_versions(matcher, our, their);
    size_t most = 0;
    int64_t shift = version == VERSION_SAME ? 0 : best_shift(ours, theirs, &most);

    /* In one file, two closures on different lines may be one that moved, or simply two. */
    bool may_have_moved = !function_is_anonymous(our) || !str_equal(our->file, their->file) ||
                          matcher->purpose == MATCH_TO_COMPARE;
    bool all_moved_alike = most > 1 && most == ours.count && most == theirs.count;
    if (version == VERSION_UNKNOWN &&
        (all_moved_alike || (may_have_moved && pair_at_shift(NULL, ours, theirs, 0) == 0)))
        version = VERSION_EDITED;
    if (version == VERSION_EDITED) {
        pair_in_order(matcher, ours, theirs);
        pair_at_shift(matcher, ours, theirs, shift);
        if (shift && !function_is_anonymous(our))
            string_table_intern(&matcher->shifted_files, their->file);
    }
    pair_at_shift(matcher, ours, theirs, 0);
}

static bool pair_if_unchanged(struct matcher *matcher, struct group theirs)
{
    for (size_t i = 0; i < theirs.count; i++) {
        uint32_t ours =
            profile_find_exact_function(matcher->to, matcher->from, theirs.members[i].id);
        if (ours == NO_ID || compare_versions(matcher, &matcher->to->functions.items[ours],
                                              theirs.members[i].function) == VERSION_EDITED)
            return false;
    }
    for (size_t i = 0; i < theirs.count; i++)
        pair(matcher, theirs.members[i].id,
             profile_find_exact_function(matcher->to, matcher->from, theirs.members[i].id));
    return true;
}

static void match_group(struct matcher *matcher, struct group theirs)
{
    const struct function *their = theirs.members->function;
    if (pair_if_unchanged(matcher, theirs) || !find_candidates(matcher, their))
        return;
    member_list *candidates = &matcher->candidates;
    vector_sort(candidates, compare_members);
    struct group ours = {candidates->items, candidates->count};
    const struct function *our = ours.members->function;
    if (has_line(our) && has_line(their)) {
        if (compare_places(our, vector_last(candidates)->function) == 0)
            pair_by_line(matcher, ours, theirs);
        return;
    }
    /* Without lines, a rebuilt program still has its functions in the same order. */
    if (ours.count > 1 && our->offset && their->offset && their->file.size == 0) {
        vector_sort(candidates, compare_offsets);
        pair_in_order(matcher, ours, theirs);
    } else if (ours.count == 1 && (our->file.size || is_sole(matcher->from, their->name) ||
                                   (our->kind && their->kind && their->file.size == 0))) {
        pair_in_order(matcher, ours, theirs);
    }
}

static void match_groups(struct matcher *matcher, member_list *members)
{
    vector_sort(members, compare_members);
    for (size_t start = 0, end = 0; start < members->count; start = end) {
        const struct member *first = &members->items[start];
        while (end < members->count &&
               compare_places(first->function, members->items[end].function) == 0)
            end++;
        match_group(matcher, (struct group){first, end - start});
    }
    vector_deinit(members);
}

/* One build, with and without debug information. */
static bool pair_by_offset(struct matcher *matcher, struct member theirs)
{
    return theirs.function->offset && find_candidates(matcher, theirs.function) == FIT_OFFSET &&
           pair(matcher, theirs.id, matcher->candidates.items->id);
}

static void match_all(struct matcher *matcher)
{
    /* Named functions come first, since they show which files were edited. */
    member_list named = {0}, anonymous = {0};
    for (uint32_t id = 0; id < matcher->from->functions.count; id++) {
        struct member member = {&matcher->from->functions.items[id], id};
        if (has_line(member.function) && function_is_anonymous(member.function)) {
            if (!pair_by_offset(matcher, member))
                vector_push(&anonymous, member);
        } else if (!pair(matcher, id,
                         profile_find_exact_function(matcher->to, matcher->from, id)) &&
                   profile_find_function(matcher->to, member.function->name) != NO_ID &&
                   !pair_by_offset(matcher, member)) {
            vector_push(&named, member);
        }
    }
    match_groups(matcher, &named);
    match_groups(matcher, &anonymous);
}

uint32_t *profile_match_functions(const struct profile *to, const struct profile *from,
                                  enum match_purpose purpose)
{
    struct matcher matcher = {
        .to = to,
        .from = from,
        .purpose = purpose,
        .matches = xcalloc(from->functions.count, sizeof *matcher.matches),
        .taken = xcalloc(to->functions.count, sizeof *matcher.taken),
        .relocations.profiles = {to, from},
    };
    memset(matcher.matches, 0xff, from->functions.count * sizeof *matcher.matches);
    for (uint32_t id = 0; id < to->functions.count; id++)
        if (is_closure(&to->functions.items[id]))
            vector_push(&matcher.closures, (struct member){&to->functions.items[id], id});
    if (to->functions.count)
        match_all(&matcher);
    vector_deinit(&matcher.closures);
    vector_deinit(&matcher.candidates);
    string_table_deinit(&matcher.shifted_files);
    relocations_deinit(&matcher.relocations);
    free(matcher.taken);
    return matcher.matches;
}
