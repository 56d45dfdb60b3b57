/* The part of profile.h that describes code: modules, functions and locations.
 *
 * Each is found by a hash of what identifies it. If two have the same hash, the later one is stored
 * under the next free key. */
#include "profile/profile.h"

static struct str keep(struct profile *profile, struct str text)
{
    return text.size ? string_table_keep(&profile->strings, text) : STR("");
}

static uint64_t hash_text(struct str text)
{
    return hash_bytes(text.data, text.size);
}

struct str code_kind_name(enum code_kind kind)
{
    static const char *const names[] = {"", "native", "php", "kernel"};
    return str_of(names[kind]);
}

uint32_t profile_add_module(struct profile *profile, const struct profile_module *module)
{
    uint32_t fresh = (uint32_t)profile->modules.count, id;
    uint64_t key = hash_text(module->path) + 3 * hash_text(module->build_id);
    for (; (id = id_map_intern(&profile->module_ids, key, fresh)) != fresh; key++) {
        const struct profile_module *known = &profile->modules.items[id];
        if (str_equal(known->path, module->path) && str_equal(known->build_id, module->build_id) &&
            known->has_file_offsets == module->has_file_offsets)
            return id;
    }
    struct profile_module kept = *module;
    kept.path = keep(profile, module->path);
    kept.build_id = keep(profile, module->build_id);
    vector_push(&profile->modules, kept);
    return id;
}

/* A function's line, or without a file, its offset. */
static uint64_t position_of(const struct function *function)
{
    if (function->file.size == 0)
        return function->offset;
    return function->line_is_sampled ? 0 : function->line;
}

static struct str module_name(const struct profile *profile, const struct function *function)
{
    return str_basename(profile->modules.items[function->module].path);
}

/* `module` is the name of the function's module. Leaves in `key` where the function is stored, or
 * else where it belongs. */
static uint32_t look_up(const struct profile *profile, const struct function *function,
                        struct str module, uint64_t *key)
{
    const uint64_t parts[] = {hash_text(function->name), hash_text(function->file),
                              hash_text(module), position_of(function)};
    for (*key = hash_bytes(parts, sizeof parts);; ++*key) {
        uint32_t id = id_map_get(&profile->function_ids, *key);
        if (id == NO_ID)
            return NO_ID;
        const struct function *known = &profile->functions.items[id];
        if (known->kind == function->kind && position_of(known) == position_of(function) &&
            str_equal(known->name, function->name) && str_equal(known->file, function->file) &&
            str_equal(module_name(profile, known), module))
            return id;
    }
}

uint32_t profile_find_exact_function(const struct profile *profile, const struct profile *other,
                                     uint32_t function)
{
    const struct function *wanted = &other->functions.items[function];
    uint64_t key;
    return look_up(profile, wanted, module_name(other, wanted), &key);
}

uint32_t profile_add_function(struct profile *profile, const struct function *function)
{
    uint64_t key;
    uint32_t id = look_up(profile, function, module_name(profile, function), &key);
    if (id != NO_ID)
        return id;
    id = (uint32_t)profile->functions.count;
    id_map_set(&profile->function_ids, key, id);

    struct function kept = *function;
    uint32_t name = string_table_intern(&profile->function_names, function->name);
    kept.name = profile->function_names.strings.items[name];
    kept.file = keep(profile, function->file);
    vector_push(&profile->functions, kept);

    struct function_links links = {NO_ID, NO_ID};
    if (name == profile->first_namesakes.count) {
        vector_push(&profile->first_namesakes, id);
    } else {
        uint32_t first = profile->first_namesakes.items[name];
        links.next_namesake = profile_next_namesake(profile, first);
        profile->function_links.items[first].next_namesake = id;
    }
    vector_push(&profile->function_links, links);
    return id;
}

uint32_t profile_function(struct profile *profile, struct str name)
{
    uint32_t first = profile_find_function(profile, name);
    if (first != NO_ID && profile_next_namesake(profile, first) == NO_ID)
        return first;
    return profile_add_function(profile, &(struct function){.name = name});
}

uint32_t profile_find_function(const struct profile *profile, struct str name)
{
    uint32_t id = string_table_find(&profile->function_names, name);
    return id == NO_ID ? NO_ID : profile->first_namesakes.items[id];
}

uint32_t profile_next_namesake(const struct profile *profile, uint32_t function)
{
    return profile->function_links.items[function].next_namesake;
}

void profile_complete_function(struct profile *profile, uint32_t function,
                               const struct function *known)
{
    struct function fuller = profile->functions.items[function];
    if (fuller.kind == CODE_UNKNOWN)
        fuller.kind = known->kind;
    if (fuller.module == NO_MODULE)
        fuller.module = known->module;
    if (fuller.offset == 0 && fuller.module == known->module)
        fuller.offset = known->offset;
    bool gives_line = fuller.line_is_sampled && !known->line_is_sampled && known->line &&
                      str_equal(fuller.file, known->file);
    if (known->file.size && (fuller.file.size == 0 || gives_line)) {
        fuller.file = keep(profile, known->file);
        fuller.line = known->line;
        fuller.line_is_sampled = known->line_is_sampled;
    }
    /* It must not become the double of another function. */
    uint64_t key;
    uint32_t found = look_up(profile, &fuller, module_name(profile, &fuller), &key);
    if (found != NO_ID && found != function)
        return;
    profile->functions.items[function] = fuller;
    id_map_set(&profile->function_ids, key, function);
}

bool profile_is_unnamed(const struct profile *profile, uint32_t function)
{
    struct str name = profile_name(profile, function);
    struct str module = str_basename(profile_module_path(profile, function));
    return module.size && (str_contains(name, STR("+0x")) ||
                           (str_starts_with(name, STR("[")) && str_contains(name, module)));
}

static bool same_location(const struct profile_location *a, const struct profile_location *b)
{
    return a->function == b->function && a->line == b->line && a->module == b->module &&
           a->offset == b->offset && a->inlined == b->inlined && str_equal(a->file, b->file);
}

uint32_t profile_add_location(struct profile *profile, const struct profile_location *location)
{
    struct profile_location kept = *location;
    if (kept.line == 0 || str_equal(kept.file, profile->functions.items[kept.function].file))
        kept.file = STR("");
    const uint64_t parts[] = {id_pair(kept.function, kept.line), kept.module, kept.offset,
                              hash_text(kept.file)};
    uint64_t key = hash_bytes(parts, sizeof parts);
    uint32_t fresh = (uint32_t)profile->locations.count, id;
    for (; (id = id_map_intern(&profile->location_ids, key, fresh)) != fresh; key++)
        if (same_location(&profile->locations.items[id], &kept))
            return id;
    kept.file = keep(profile, kept.file);
    vector_push(&profile->locations, kept);
    return id;
}

uint32_t profile_bare_location(struct profile *profile, uint32_t function)
{
    uint32_t *bare = &profile->function_links.items[function].bare_location;
    if (*bare == NO_ID)
        *bare = profile_add_location(profile, &(struct profile_location){.function = function});
    return *bare;
}
