#include "naming/native_location.h"

#include "base/buffer.h"

static void append_path(struct buffer *path, struct str rest)
{
    if (path->size == 0 && str_starts_with(rest, STR("/")))
        buffer_append_byte(path, '/');
    while (rest.size) {
        struct str name = str_next(&rest, '/'), last = str_basename(buffer_str(path));
        if (str_equal(name, STR("..")) && last.size && !str_equal(last, STR(".."))) {
            path->size -= last.size;
            path->size -= path->size > 1;
        } else if (name.size && !str_equal(name, STR("."))) {
            buffer_append(path, last.size ? STR("/") : STR(""));
            buffer_append(path, name);
        }
    }
}

struct str native_source_path(struct str folder, struct str file, struct buffer *path)
{
    struct str rest = file;
    bool has_folder = str_starts_with(file, STR("/")) ||
                      (str_consume(&rest, folder) && str_starts_with(rest, STR("/")));
    if (file.size && !has_folder)
        append_path(path, folder);
    append_path(path, file);
    return buffer_str(path);
}

/* Assembly has lines but no declarations, and one function's lines may be in several files. */
static uint32_t add_undeclared(struct profile *profile, const struct function *function)
{
    for (uint32_t id = profile_find_function(profile, function->name); id != NO_ID;
         id = profile_next_namesake(profile, id)) {
        const struct function *known = &profile->functions.items[id];
        if (function->offset && known->offset == function->offset &&
            known->module == function->module)
            return id;
    }
    return profile_add_function(profile, function);
}

uint32_t native_location_add(struct profile *profile, const struct native_location *native)
{
    const struct source_frame *source = native->source;
    struct buffer line_file = {0}, declared_file = {0};
    struct profile_location location = {
        .line = source->line,
        .file = native_source_path(source->build_folder, source->file, &line_file),
        .module = native->offset ? native->module : NO_MODULE,
        .inlined = native->inlined,
        .offset = native->offset,
    };
    struct function function = {
        .name = native->name,
        .kind = CODE_NATIVE,
        .module = native->module,
        .file = source->first_line ? native_source_path(source->build_folder, source->declared_file,
                                                        &declared_file)
                                   : location.file,
        .line = source->first_line,
        .offset = native->inlined ? 0 : native->function_offset,
    };
    location.function = source->first_line ? profile_add_function(profile, &function)
                                           : add_undeclared(profile, &function);
    const struct function *known = &profile->functions.items[location.function];
    if ((function.offset && !known->offset) || (function.file.size && !known->file.size))
        profile_complete_function(profile, location.function, &function);
    uint32_t id = profile_add_location(profile, &location);
    buffer_deinit(&declared_file);
    buffer_deinit(&line_file);
    return id;
}
