#include "record/locator.h"

#include "naming/native_location.h"
#include "profile/source_digest.h"
#include "record/source_files.h"
#include "symbols/module.h"

enum { RECENT_BITS = 12 };

/* An entry in a cache, which spares most frames the hashing of their names and paths. */
struct recent_frame {
    uint64_t key; /* 0 in a free entry */
    uint32_t location;
};

void locator_deinit(struct locator *locator)
{
    free(locator->recent);
    string_table_deinit(&locator->files_read);
    buffer_deinit(&locator->scratch);
    *locator = (struct locator){.lines = locator->lines};
}

static uint32_t add_module(struct profile *profile, const struct thread_stack *stack,
                           const struct frame *frame)
{
    const struct module *owner = frame->location ? frame->location->owner : NULL;
    struct profile_module module = {.path = frame->module};
    struct mapping code;
    if (owner)
        module.build_id = owner->build_id;
    if (owner && address_space_mapping(stack->space, frame->address, &code, &module.bias)) {
        module.start = code.start;
        module.limit = code.end;
        module.file_offset = code.offset;
    }
    return profile_add_module(profile, &module);
}

static uint32_t add_native(struct profile *profile, const struct thread_stack *stack,
                           const struct frame *frame, struct str name)
{
    static const struct source_frame no_source;
    struct native_location native = {
        .name = name,
        .source = frame->source && !frame->signal_trampoline ? frame->source : &no_source,
        .inlined = frame->inlined,
        .module = add_module(profile, stack, frame),
    };
    struct module *owner = frame->location ? frame->location->owner : NULL;
    if (owner && !frame->signal_trampoline) {
        native.offset = frame->location->offset;
        native.function_offset = module_function_origin(owner, native.offset);
    }
    return native_location_add(profile, &native);
}

static enum code_kind kind_of(const struct frame *frame)
{
    if (frame->kind == FRAME_NATIVE)
        return CODE_NATIVE;
    return frame->kind == FRAME_PHP ? CODE_PHP : CODE_KERNEL;
}

static uint32_t add_location(struct profile *profile, const struct thread_stack *stack,
                             const struct frame *frame, struct str name)
{
    if (frame->kind == FRAME_NATIVE)
        return add_native(profile, stack, frame, name);
    struct function function = {
        .name = name, .kind = kind_of(frame), .file = frame->file, .line = frame->first_line};
    struct profile_location location = {.function = profile_add_function(profile, &function),
                                        .line = frame->line};
    return profile_add_location(profile, &location);
}

/* The key is made of pointers, whose memory may since have been used for other code. */
static bool still_fits(const struct profile *profile, uint32_t id, const struct frame *frame,
                       struct str name)
{
    const struct profile_location *location = &profile->locations.items[id];
    const struct function *function = &profile->functions.items[location->function];
    if (function->kind != kind_of(frame) || location->line != frame->line ||
        !str_equal(function->name, name))
        return false;
    if (frame->kind != FRAME_NATIVE)
        return function->line == frame->first_line && str_equal(function->file, frame->file);
    const struct module *owner = frame->location ? frame->location->owner : NULL;
    if (!owner)
        return location->offset == 0;
    const struct profile_module *module = &profile->modules.items[location->module];
    return location->offset == frame->location->offset && location->inlined == frame->inlined &&
           str_equal(module->build_id, owner->build_id) && str_equal(module->path, frame->module);
}

uint32_t locator_find(struct locator *locator, struct profile *profile, pid_t tid,
                      const struct thread_stack *stack, const struct frame *frame)
{
    if (!locator->recent)
        locator->recent = xcalloc(1 << RECENT_BITS, sizeof *locator->recent);
    uint64_t identity = frame->source ? (uintptr_t)frame->source : (uintptr_t)frame->function.data;
    uint64_t key = (identity ^ (uint64_t)frame->line << 40) * 0x9e3779b97f4a7c15 | 1;
    struct recent_frame *recent = &locator->recent[key >> (64 - RECENT_BITS)];
    struct str name = frame_name(frame, &locator->scratch);
    if (recent->key == key && still_fits(profile, recent->location, frame, name))
        return recent->location;

    *recent = (struct recent_frame){key, add_location(profile, stack, frame, name)};
    if (locator->lines && frame->location && frame->location->owner)
        line_finder_ask(locator->lines, frame->location->owner, frame->location->offset,
                        frame->location->owner->search.tid);
    struct str file = profile_line_file(profile, &profile->locations.items[recent->location]);
    size_t files_read = locator->files_read.strings.count;
    if (frame->line && string_table_intern(&locator->files_read, file) == files_read)
        profile_add_source_digest(profile, file,
                                  source_file_digest(tid, file, stack->php.request.start_ns));
    return recent->location;
}
