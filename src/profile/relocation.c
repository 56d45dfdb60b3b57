/* Without the names that they share at their ends, two paths leave two folders. The files are the
 * same if those are two deployments, such as /srv/blue and /srv/green. They differ if those are two
 * parts of one deployment, such as two plugins that each have an init.php. */
#include "profile/relocation.h"

#include "base/buffer.h"

enum { OURS, THEIRS };

static const char holds_packages[] = "plugins mu-plugins themes modules contrib extensions skins";
static const char lies_in_a_deployment[] = "app bin htdocs public src vendor web";

void relocations_deinit(struct relocations *relocations)
{
    string_table_deinit(&relocations->files[OURS]);
    string_table_deinit(&relocations->files[THEIRS]);
    string_table_deinit(&relocations->folder_pairs);
    vector_deinit(&relocations->verdicts);
}

static struct str parent_of(struct str path)
{
    size_t name = str_basename(path).size;
    return str_take(path, name < path.size ? path.size - name - 1 : 0);
}

static bool consume_folder(struct str *path, struct str folder)
{
    return str_consume(path, folder) && str_consume(path, STR("/"));
}

static bool is_within(struct str path, struct str folder)
{
    return consume_folder(&path, folder);
}

/* "123", "20240501-1200", "v2.1" or "9f86d08". */
static bool is_release(struct str folder)
{
    struct str name = str_basename(folder);
    if (str_equal(str_basename(parent_of(folder)), STR("releases")))
        return true;
    bool has_digit = false;
    for (size_t i = 0; i < name.size; i++) {
        if (!strchr("0123456789abcdefvTZ._-", name.data[i]))
            return false;
        has_digit |= name.data[i] >= '0' && name.data[i] <= '9';
    }
    return has_digit;
}

static bool is_package(struct str folder)
{
    struct str parent = parent_of(folder);
    return str_is_one_of(str_basename(parent), holds_packages) ||
           str_equal(str_basename(parent), STR("vendor")) ||
           str_equal(str_basename(parent_of(parent)), STR("vendor"));
}

/* A file that has the same path in both profiles may be a library that two deployments share. */
static bool marks_a_root(struct str relative_path)
{
    struct str first = str_next(&relative_path, '/');
    return relative_path.size == 0 || str_is_one_of(first, lies_in_a_deployment);
}

/* Whether both profiles have some file at the same place below `roots`, outside `folders`. */
static bool are_roots(const struct relocations *relocations, const struct str roots[2],
                      const struct str folders[2])
{
    bool is_shared = str_compare(roots[OURS], roots[THEIRS]) == 0, found = false;
    const struct string_table *their_files = &relocations->files[THEIRS];
    struct buffer ours = {0};
    for (size_t i = 0; !found && i < their_files->strings.count; i++) {
        struct str theirs = their_files->strings.items[i], rest = theirs;
        if (!consume_folder(&rest, roots[THEIRS]) || is_within(theirs, folders[THEIRS]) ||
            (is_shared && !marks_a_root(rest)))
            continue;
        ours.size = 0;
        buffer_printf(&ours, "%.*s/%.*s", STR_ARG(roots[OURS]), STR_ARG(rest));
        found = string_table_find(&relocations->files[OURS], buffer_str(&ours)) != NO_ID;
    }
    buffer_deinit(&ours);
    return found;
}

static bool are_deployments(const struct relocations *relocations, const struct str folders[2])
{
    if (is_release(folders[OURS]) && is_release(folders[THEIRS]))
        return true;
    if (is_package(folders[OURS]) && is_package(folders[THEIRS]))
        return false;
    struct str roots[2] = {parent_of(folders[OURS]), parent_of(folders[THEIRS])};
    while (roots[OURS].size && roots[THEIRS].size) {
        if (are_roots(relocations, roots, folders))
            return false;
        roots[OURS] = parent_of(roots[OURS]);
        roots[THEIRS] = parent_of(roots[THEIRS]);
    }
    return true;
}

static bool cached_are_deployments(struct relocations *relocations, const struct str folders[2])
{
    struct buffer pair = {0};
    buffer_append(&pair, folders[OURS]);
    buffer_append_byte(&pair, 0);
    buffer_append(&pair, folders[THEIRS]);
    uint32_t id = string_table_intern(&relocations->folder_pairs, buffer_str(&pair));
    buffer_deinit(&pair);
    if (id == relocations->verdicts.count)
        vector_push(&relocations->verdicts, are_deployments(relocations, folders));
    return relocations->verdicts.items[id];
}

static void list_files(struct relocations *relocations)
{
    if (relocations->files[OURS].strings.count)
        return;
    for (int side = OURS; side <= THEIRS; side++)
        vector_each (function, &relocations->profiles[side]->functions)
            string_table_intern(&relocations->files[side], function->file);
}

unsigned relocations_likeness(struct relocations *relocations, struct str ours, struct str theirs)
{
    struct str folders[2] = {ours, theirs};
    unsigned shared = 0;
    for (; folders[OURS].size && folders[THEIRS].size &&
           str_equal(str_basename(folders[OURS]), str_basename(folders[THEIRS]));
         shared++) {
        folders[OURS] = parent_of(folders[OURS]);
        folders[THEIRS] = parent_of(folders[THEIRS]);
    }
    if (shared == 0 || str_equal(ours, theirs))
        return shared;
    list_files(relocations);
    if (string_table_find(&relocations->files[THEIRS], ours) != NO_ID)
        return 0;
    bool is_relative = folders[OURS].size == 0 || folders[THEIRS].size == 0;
    return is_relative || cached_are_deployments(relocations, folders) ? shared : 0;
}
