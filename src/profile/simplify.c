#include "profile/simplify.h"

#include "profile/copy.h"

/* Whether the function is in the C library or the dynamic loader. */
static bool is_in_libc(const struct profile *profile, uint32_t function)
{
    static const char *const modules[] = {"libc.",  "libc-2",   "libpthread", "libm.so",
                                          "libm-2", "librt.so", "libdl.so",   "ld-linux",
                                          "ld-2",   "ld-musl",  "[vdso]"};
    /* A debugger's log gives a frame's file in place of its module. These are glibc's own. */
    static const char *const folders[] = {"../sysdeps/", "./nptl/",  "./malloc/", "./libio/",
                                          "./stdlib/",   "./stdio-", "../csu/"};
    struct str module = str_basename(profile_module_path(profile, function));
    for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
        if (str_starts_with(module, str_of(modules[i])))
            return true;
    for (size_t i = 0; module.size == 0 && i < ARRAY_SIZE(folders); i++)
        if (str_starts_with(profile->functions.items[function].file, str_of(folders[i])))
            return true;
    return false;
}

/* `nodes` gives the node in `to` for each one in `from`. */
static struct error *copy_samples(struct profile *to, const struct profile *from,
                                  const uint32_t *nodes)
{
    uint32_t *rows = xcalloc(from->samples.count, sizeof *rows);
    bool fits = true;
    for (size_t row = 0; row < from->samples.count; row++) {
        struct sample sample = from->samples.items[row];
        const struct label_set *set = &from->label_sets.items[sample.label_set];
        sample.node = nodes[sample.node];
        sample.label_set = profile_label_set(to, set->labels, set->count);
        rows[row] = profile_sample_row(to, sample);
        fits &= profile_add_to_row(to, rows[row], profile_values(from, row));
    }
    time_log_copy(&to->log, &from->log, rows, 0);
    free(rows);
    return fits ? NULL : profile_overflow();
}

static bool is_php_source(const struct function *function)
{
    return function->kind == CODE_PHP && function->file.size;
}

bool *tree_find_folded(const struct profile *tree, struct simplification how)
{
    const struct function *functions = tree->functions.items;
    bool *in_libc = xcalloc(tree->functions.count, sizeof *in_libc);
    for (uint32_t function = 0; how.fold_libc && function < tree->functions.count; function++)
        in_libc[function] = is_in_libc(tree, function);
    bool *below_php = xcalloc(tree->nodes.count, sizeof *below_php);
    bool *folded = xcalloc(tree->nodes.count, sizeof *folded);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        if (node.parent == NO_ID)
            continue;
        uint32_t caller = tree->nodes.items[node.parent].function;
        below_php[i] = below_php[node.parent] || is_php_source(&functions[caller]);
        folded[i] =
            (in_libc[node.function] && in_libc[caller]) ||
            (how.fold_builtins && below_php[i] && !is_php_source(&functions[node.function]));
    }
    free(below_php);
    free(in_libc);
    return folded;
}

static void fold(const struct profile *tree, struct simplification how, struct profile *result,
                 uint32_t *nodes)
{
    bool *folded = tree_find_folded(tree, how);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        uint32_t parent = node.parent == NO_ID ? NO_ID : nodes[node.parent];
        nodes[i] = folded[i] ? parent
                             : profile_node_at(result, parent,
                                               profile_copy_location(result, tree, node.location));
    }
    free(folded);
}

static uint32_t add_owner(struct profile *result, struct str name, struct simplification how)
{
    struct function function = {.name = name};
    if (how.to_compare && how.grouping == BY_FILE && !str_starts_with(name, STR("[")))
        function = (struct function){.name = str_basename(name), .file = name};
    return profile_add_function(result, &function);
}

static void merge_by_owner(const struct profile *tree, struct simplification how,
                           struct profile *result, uint32_t *nodes)
{
    struct owners owners;
    owners_init(&owners, tree, how.grouping);
    uint32_t *charged = owners_charge(&owners, tree, how.charge);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        uint32_t parent = tree->nodes.items[i].parent;
        if (parent != NO_ID && charged[parent] == charged[i])
            nodes[i] = nodes[parent];
        else
            nodes[i] = profile_node(result, parent == NO_ID ? NO_ID : nodes[parent],
                                    add_owner(result, owners.names.strings.items[charged[i]], how));
    }
    if (owners.by_names_alone)
        profile_add_note(result, STR("the profile has no files or modules, so only what its names "
                                     "tell is known; 'xhstack record' keeps both"));
    free(charged);
    owners_deinit(&owners);
}

struct error *tree_simplify(const struct profile *tree, struct simplification how,
                            struct profile *result)
{
    profile_init_like(result, tree, PROFILE_TREE);
    uint32_t *nodes = xcalloc(tree->nodes.count, sizeof *nodes);
    if (how.grouping == BY_FUNCTION)
        fold(tree, how, result, nodes);
    else
        merge_by_owner(tree, how, result, nodes);
    struct error *error = copy_samples(result, tree, nodes);
    free(nodes);
    return error;
}
