#include "profile/namesakes.h"

#include <inttypes.h>

#include "base/buffer.h"

/* How many of a path's folders a title may show before it shows them all. */
enum { MOST_FOLDERS = 6 };

static struct str path_tail(struct str path, unsigned folders)
{
    for (size_t i = path.size; folders <= MOST_FOLDERS && i-- > 0;)
        if (path.data[i] == '/' && folders-- == 0)
            return str_drop(path, i + 1);
    return path;
}

/* Each level says more than the one before, and the last says all. */
enum { LEVEL_MODULE = MOST_FOLDERS + 2, LEVEL_INDEX };

static void append_place(struct buffer *title, const struct profile *profile, uint32_t id,
                         unsigned level)
{
    static const char *const kinds[] = {"place unknown", "native", "PHP", "kernel"};
    const struct function *function = &profile->functions.items[id];
    struct str module = str_basename(profile_module_path(profile, id));
    if (function->file.size) {
        buffer_append(title, path_tail(function->file, level < LEVEL_MODULE ? level : 0));
        if (function->line && !function->line_is_sampled)
            buffer_printf(title, ":%" PRIu32, function->line);
        if (level >= LEVEL_MODULE && module.size)
            buffer_printf(title, " in %.*s", STR_ARG(module));
    } else if (module.size) {
        buffer_append(title, module);
        if (level > 0 && function->offset)
            buffer_printf(title, "+0x%" PRIx64, function->offset);
    } else {
        buffer_append(title, str_of(kinds[function->kind]));
    }
    if (level == LEVEL_INDEX)
        buffer_printf(title, ", #%" PRIu32, id + 1);
}

static void write_title(struct buffer *title, const struct profile *profile, uint32_t id,
                        unsigned level)
{
    title->size = 0;
    buffer_append(title, profile_name(profile, id));
    buffer_append(title, STR(" ("));
    append_place(title, profile, id, level);
    buffer_append_byte(title, ')');
}

bool profile_could_title(const struct profile *profile, uint32_t function, struct str text)
{
    if (!str_contains(text, STR(" (")))
        return false;
    struct buffer title = {0};
    bool found = false;
    for (unsigned level = 0; !found && level <= LEVEL_MODULE; level++) {
        write_title(&title, profile, function, level);
        found = str_contains(buffer_str(&title), text);
    }
    buffer_deinit(&title);
    return found;
}

/* Gives a title to each function of `pending` that this level tells from the others, and leaves the
 * rest in it. */
static void try_level(const struct profile *profile, unsigned level, function_chain *pending,
                      struct arena *arena, struct str *titles)
{
    struct string_table tried = {0};
    struct buffer title = {0};
    uint32_t *ids = xcalloc(pending->count, sizeof *ids);
    uint32_t *uses = xcalloc(pending->count, sizeof *uses);
    for (size_t i = 0; i < pending->count; i++) {
        write_title(&title, profile, pending->items[i], level);
        ids[i] = string_table_intern(&tried, buffer_str(&title));
        uses[ids[i]]++;
    }
    size_t left = 0;
    for (size_t i = 0; i < pending->count; i++) {
        if (uses[ids[i]] == 1)
            titles[pending->items[i]] = arena_str(arena, tried.strings.items[ids[i]]);
        else
            pending->items[left++] = pending->items[i];
    }
    pending->count = left;
    free(uses);
    free(ids);
    buffer_deinit(&title);
    string_table_deinit(&tried);
}

const struct str *profile_titles(const struct profile *profile, struct arena *arena)
{
    struct str *titles = arena_alloc(arena, profile->functions.count * sizeof *titles);
    function_chain pending = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        titles[id] = profile_name(profile, id);
        if (profile_next_namesake(profile, profile_find_function(profile, titles[id])) != NO_ID)
            vector_push(&pending, id);
    }
    for (unsigned level = 0; pending.count && level <= LEVEL_INDEX; level++)
        try_level(profile, level, &pending, arena, titles);
    vector_deinit(&pending);
    return titles;
}
