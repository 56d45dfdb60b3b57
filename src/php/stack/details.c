#include "php/stack/details.h"

#include "php/query/source.h"
#include "php/values/cached_reader.h"
#include "php/values/describe.h"

enum {
    MOST_FRAMES_WITH_VALUES = 256,
    DEEPEST_QUERY = 32, /* frames of callbacks between the leaf and the builtin */
    CHECKED_CALLERS = 64,
};

static struct secrets find_secrets(struct listed_stack stack, const struct value_reader *reader)
{
    struct secrets secrets = {0};
    for (size_t i = 0; i < stack.count; i++)
        secrets_add_frame(&secrets, reader, stack.roles[i].address);
    return secrets;
}

void details_read_values(struct listed_stack stack, const struct php_options *options,
                         struct arena *arena)
{
    if (!php_layout_has(&stack.vm->build->layout, LAYOUT_VALUES))
        return;
    struct cached_reader cached;
    cached_reader_init(&cached, stack.vm->reads->memory, &stack.vm->build->layout);
    struct secrets secrets = find_secrets(stack, &cached.reader);
    struct describer describer = {&cached.reader, options, &secrets, arena};
    for (size_t i = 0; i < stack.count && i < MOST_FRAMES_WITH_VALUES; i++)
        stack.frames[i].values = describe_frame(&describer, stack.roles[i].address);
    secrets_deinit(&secrets);
    cached_reader_deinit(&cached);
}

/* Whether the frame at `address` is still on the stack, called from the same places. */
static bool is_in_same_call(const struct vm_copy *vm, const struct value_reader *reader,
                            uint64_t address)
{
    const struct php_layout *layout = reader->layout;
    uint64_t running = peek_u64(reader, vm->globals.executor + layout->executor_frame);
    for (int i = 0; running && running != address && i < 2 * DEEPEST_QUERY; i++)
        running = peek_u64(reader, running + layout->frame_caller);
    if (running != address)
        return false;

    size_t checked = 0;
    vector_each (frame, &vm->frames) {
        if ((checked == 0 && frame->address != address) || !frame->function)
            continue;
        if (peek_u64(reader, frame->address + layout->frame_function) != frame->function ||
            (checked && peek_u64(reader, frame->address + layout->frame_op) != frame->op))
            return false;
        if (++checked == CHECKED_CALLERS)
            break;
    }
    return true;
}

static void read_query_once(struct listed_stack stack, size_t index,
                            const struct query_source *source, bool is_verbatim,
                            struct buffer *text)
{
    struct cached_reader cached;
    cached_reader_init(&cached, stack.vm->reads->memory, &stack.vm->build->layout);
    const struct value_reader *reader = &cached.reader;
    uint64_t address = stack.roles[index].address;
    struct secrets secrets = {0};
    if (is_in_same_call(stack.vm, reader, address))
        query_source_read(source, reader, address, &secrets, is_verbatim, text);
    /* Most reads of a stream have no URL, and need no search for secrets. */
    if (text->size)
        secrets = find_secrets(stack, reader);
    if (secrets.strings.count || secrets.is_full) {
        text->size = 0;
        query_source_read(source, reader, address, &secrets, is_verbatim, text);
    }
    secrets_deinit(&secrets);
    cached_reader_deinit(&cached);
}

/* The thread may be running, and the text freed at any time. So it counts only if it is the same in
 * two reads, and the thread is in the same call before, between and after them. */
static struct str read_query(struct listed_stack stack, size_t index,
                             const struct query_source *source, bool is_verbatim,
                             struct arena *arena)
{
    const struct vm_copy *vm = stack.vm;
    struct buffer first = {0}, second = {0};
    struct cached_reader last;
    cached_reader_init(&last, vm->reads->memory, &vm->build->layout);
    read_query_once(stack, index, source, is_verbatim, &first);
    if (first.size)
        read_query_once(stack, index, source, is_verbatim, &second);
    bool holds = first.size && str_equal(buffer_str(&first), buffer_str(&second)) &&
                 is_in_same_call(vm, &last.reader, stack.roles[index].address) &&
                 vm_copy_is_current(vm, NULL);
    struct str text = holds ? arena_str(arena, buffer_str(&first)) : STR("");
    cached_reader_deinit(&last);
    buffer_deinit(&first);
    buffer_deinit(&second);
    return text;
}

struct php_query details_read_query(struct listed_stack stack, bool is_verbatim,
                                    struct arena *arena)
{
    if (!php_layout_has(&stack.vm->build->layout, LAYOUT_VALUES))
        return (struct php_query){0};
    for (size_t i = 0; i < stack.count && i < DEEPEST_QUERY; i++) {
        const struct query_source *source =
            stack.roles[i].builtin ? query_source_find(stack.frames[i].function) : NULL;
        struct str text = source ? read_query(stack, i, source, is_verbatim, arena) : STR("");
        if (text.size)
            return (struct php_query){text, query_source_is_url(source), .in_callback = i > 0};
    }
    return (struct php_query){0};
}
