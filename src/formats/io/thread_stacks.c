#include "formats/io/thread_stacks.h"

#include "formats/io/limits.h"
#include "formats/io/stack_builder.h"
#include "profile/match.h"

void thread_stacks_init(struct profile *profile)
{
    profile_init(profile, PROFILE_TREE);
    profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
}

uint32_t thread_stacks_labels(struct profile *profile, struct thread_labels labels)
{
    if (profile->label_sets.count > MAX_LABELLED_THREADS && labels.tid.size) {
        profile_add_note(profile, STR("the log has so many threads that its later stacks have no "
                                      "pid or tid label"));
        labels = (struct thread_labels){.name = labels.name};
    }
    struct label set[3];
    size_t count = 0;
    if (labels.pid.size)
        set[count++] = (struct label){STR("pid"), labels.pid};
    if (labels.name.size)
        set[count++] = (struct label){STR("thread"), labels.name};
    if (labels.tid.size)
        set[count++] = (struct label){STR("tid"), labels.tid};
    return profile_label_set(profile, set, count);
}

/* A file's name and its folder's: what stays the same between hosts. */
static struct str path_end(struct str path)
{
    size_t name = str_basename(path).size;
    if (name == path.size)
        return path;
    struct str folder = str_basename(str_take(path, path.size - name - 1));
    return str_drop(path, path.size - name - 1 - folder.size);
}

static bool may_be_one_file(struct str a, struct str b)
{
    if (str_basename(a).size == a.size || str_basename(b).size == b.size)
        return str_equal(str_basename(a), str_basename(b));
    return str_equal(path_end(a), path_end(b));
}

static bool may_be(const struct profile *profile, uint32_t id, const struct function *seen)
{
    const struct function *known = &profile->functions.items[id];
    if (known->kind && seen->kind && known->kind != seen->kind)
        return false;
    if (known->file.size && seen->file.size)
        return may_be_one_file(known->file, seen->file);
    return !known->module || !seen->module ||
           str_equal(str_basename(profile_module_path(profile, id)),
                     str_basename(profile->modules.items[seen->module].path));
}

static uint32_t function_seen(struct profile *profile, const struct function *seen)
{
    enum { MOST_NAMESAKES_TRIED = 64 };
    if (function_is_anonymous(seen))
        return profile_add_function(profile, seen);
    uint32_t found = NO_ID, fitting = 0, id = profile_find_function(profile, seen->name);
    for (int i = 0; id != NO_ID && i < MOST_NAMESAKES_TRIED; i++) {
        if (may_be(profile, id, seen)) {
            found = id;
            fitting++;
        }
        id = profile_next_namesake(profile, id);
    }
    if (fitting != 1)
        return profile_add_function(profile, seen);
    profile_complete_function(profile, found, seen);
    return found;
}

uint32_t thread_stacks_frame(struct profile *profile, const struct logged_frame *frame)
{
    uint32_t module = profile_add_module(profile, &(struct profile_module){.path = frame->module});
    if (frame->function.size == 0)
        return profile_bare_location(profile, function_in_module(profile, module));
    uint32_t line = frame->file.size ? frame->line : 0;
    struct function seen = {
        .name = frame->function,
        .kind = frame->kind,
        .module = module,
        .file = frame->file,
        .line = frame->first_line ? frame->first_line : line,
        .line_is_sampled = line && !frame->first_line,
    };
    struct profile_location location = {.function = function_seen(profile, &seen), .line = line};
    return profile_add_location(profile, &location);
}

uint32_t thread_stacks_place(struct profile *profile, uint32_t location, struct str file,
                             uint32_t line)
{
    uint32_t id = profile->locations.items[location].function;
    const struct function *function = &profile->functions.items[id];
    if (function->kind == CODE_UNKNOWN)
        return location;
    struct logged_frame frame = {.kind = function->kind,
                                 .function = function->name,
                                 .module = profile_module_path(profile, id),
                                 .file = file,
                                 .line = line};
    return thread_stacks_frame(profile, &frame);
}

uint32_t thread_stacks_truncated(struct profile *profile, struct str reason)
{
    char *name = xasprintf("[truncated: %.*s]", STR_ARG(reason));
    uint32_t function = profile_function(profile, str_of(name));
    free(name);
    return profile_bare_location(profile, function);
}

uint32_t thread_stacks_idle(struct profile *profile)
{
    return profile_bare_location(profile, profile_function(profile, STR("[idle]")));
}

struct error *thread_stacks_add(struct profile *profile, location_chain *leaf_first,
                                struct sample sample, int64_t count)
{
    uint32_t *frames = leaf_first->items;
    for (size_t low = 0, high = leaf_first->count; low + 1 < high; low++, high--) {
        uint32_t frame = frames[low];
        frames[low] = frames[high - 1];
        frames[high - 1] = frame;
    }
    struct error *error = add_located_stack(profile, leaf_first, sample, &count);
    leaf_first->count = 0;
    return error;
}
