#include "sample/stack.h"

#include <zend_generators.h>

struct old_call {
    const zend_execute_data *frame;
    const zend_function *function;
    /* The instruction that made the call. */
    const zend_op *site;
};

/* Frames */

/* While a generator waits in `yield from`, a placeholder stands for it and for all that it waits
 * through. */
static bool is_placeholder(const zend_execute_data *frame)
{
    return !frame->func && Z_TYPE(frame->This) == IS_OBJECT &&
           Z_OBJCE(frame->This) == zend_ce_generator;
}

static bool is_bottom_of_fiber(const zend_execute_data *frame)
{
    return frame->func->type == ZEND_INTERNAL_FUNCTION && !frame->func->common.function_name;
}

static const zend_execute_data **frames_of(const struct stack_reader *reader)
{
    return (const zend_execute_data **)reader->frames.bytes;
}

/* Fills reader->frames as the timer's thread would see them, and returns their number. */
static size_t list_frames(struct stack_reader *reader, const zend_execute_data *frame)
{
    reader->frames.length = 0;
    for (; frame; frame = frame->prev_execute_data) {
        if (reader->reads_copies && is_placeholder(frame))
            frame = zend_generator_check_placeholder_frame((zend_execute_data *)frame);
        buffer_append(&reader->frames, &frame, sizeof(void *));
    }
    return reader->frames.length / sizeof(void *);
}

/* Calls from before the run */

static struct old_call describe_call(const zend_execute_data *frame)
{
    const zend_execute_data *caller = frame->prev_execute_data;
    bool has_site = caller && caller->func && ZEND_USER_CODE(caller->func->type);
    return (struct old_call){frame, frame->func, has_site ? caller->opline : NULL};
}

void stack_reader_note_old_calls(struct stack_reader *reader)
{
    for (size_t i = list_frames(reader, EG(current_execute_data)); i-- > 0;) {
        struct old_call call = describe_call(frames_of(reader)[i]);
        buffer_append(&reader->old_calls, &call, sizeof call);
    }
}

/* Forgets the old calls that are not among the `depth` listed frames, and returns how many are. */
static size_t count_old_calls(struct stack_reader *reader, size_t depth)
{
    const struct old_call *old = (const struct old_call *)reader->old_calls.bytes;
    size_t count = 0;
    for (; count < MIN(depth, reader->old_calls.length / sizeof *old); count++) {
        struct old_call call = describe_call(frames_of(reader)[depth - 1 - count]);
        if (memcmp(&call, &old[count], sizeof call) != 0)
            break;
    }
    reader->old_calls.length = count * sizeof *old;
    return count;
}

void stack_reader_deinit(struct stack_reader *reader)
{
    buffer_deinit(&reader->old_calls);
    buffer_deinit(&reader->frames);
    buffer_deinit(&reader->entries);
}

/* Lines */

static bool has_instruction(const zend_function *function, const zend_op *instruction)
{
    uintptr_t offset = (uintptr_t)instruction - (uintptr_t)function->op_array.opcodes;
    return ZEND_USER_CODE(function->type) && offset < function->op_array.last * sizeof(zend_op) &&
           offset % sizeof(zend_op) == 0;
}

static uint32_t line_of(const zend_function *function, const zend_op *instruction)
{
    return function && has_instruction(function, instruction) ? instruction->lineno : 0;
}

/* PHP notes where it is only at instructions that may call or fail. So an innermost frame that
 * seems to be at a call has in fact gone past it, and where it is now is the better guess. */
static const zend_op *innermost_instruction(const zend_execute_data *frame, const zend_op *glimpsed)
{
    if (!has_instruction(frame->func, glimpsed))
        return frame->opline;
    bool is_call = glimpsed->opcode == ZEND_DO_FCALL || glimpsed->opcode == ZEND_DO_ICALL ||
                   glimpsed->opcode == ZEND_DO_UCALL || glimpsed->opcode == ZEND_DO_FCALL_BY_NAME;
    return is_call ? frame->opline : glimpsed;
}

/* Entries */

static size_t entry_count(const struct stack_reader *reader)
{
    return reader->entries.length / sizeof(struct stack_entry);
}

static void push(struct stack_reader *reader, uint32_t function, uint32_t line)
{
    struct stack_entry entry = {.function = function, .line = line};
    if (function != FUNCTION_SKIPPED)
        buffer_append(&reader->entries, &entry, sizeof entry);
}

static void push_collector(struct stack_reader *reader)
{
    push(reader, function_id_of_name(reader->functions, NAME_COLLECTOR, ""), 0);
}

static void push_call(struct stack_reader *reader, const zend_execute_data *frame,
                      const zend_op *instruction)
{
    struct function_table *functions = reader->functions;
    uint32_t id;
    if (!function_id_is_cached(functions, slot_of(&functions->slots, frame), &id))
        id = reader->is_detailed ? function_resolve_call(functions, (zend_execute_data *)frame)
                                 : function_resolve(functions, frame);
    push(reader, id, reader->is_detailed ? line_of(frame->func, instruction) : 0);
}

/* Sets the depth of recursion of each entry, from index `start` to the end. */
static void count_recursion(struct stack_reader *reader, size_t start)
{
    const struct function *functions = reader->functions->items;
    uint32_t *depths = reader->functions->depths;
    struct stack_entry *entries = (struct stack_entry *)reader->entries.bytes;
    for (size_t i = entry_count(reader); i-- > start;)
        entries[i].recursion = depths[functions[entries[i].function].name_id]++;
    for (size_t i = start; i < entry_count(reader); i++)
        depths[functions[entries[i].function].name_id] = 0;
}

/* main() has a line if it stands for the script alone. */
static void push_root(struct stack_reader *reader, const zend_execute_data *frame,
                      const zend_op *instruction)
{
    bool has_line = reader->is_detailed && frame && frame->func && !frame->prev_execute_data &&
                    !frame->func->common.function_name && ZEND_USER_CODE(frame->func->type);
    if (has_line)
        push(reader, function_id_of_script(reader->functions, frame->func),
             line_of(frame->func, instruction));
    else
        push(reader, FUNCTION_ROOT, 0);
}

/* Pushes the calls from `frame`, which is at `instruction`, out to just before `end`. */
static void push_calls(struct stack_reader *reader, const zend_execute_data *frame,
                       const zend_op *instruction, const zend_execute_data *end)
{
    const struct collection *collection = reader->collection;
    size_t fiber_start = 0;
    while (frame && frame != end && (frame->prev_execute_data || frame_is_call(frame))) {
        if (collection && collection->caller == frame) {
            push_collector(reader);
            collection = NULL;
        }
        if (is_placeholder(frame)) {
            frame = zend_generator_check_placeholder_frame((zend_execute_data *)frame);
            instruction = frame->opline;
        }
        if (frame->func && frame_is_call(frame)) {
            push_call(reader, frame, instruction);
        } else if (frame->func && is_bottom_of_fiber(frame)) {
            count_recursion(reader, fiber_start);
            fiber_start = entry_count(reader);
        }
        frame = frame->prev_execute_data;
        instruction = frame ? frame->opline : NULL;
    }
    if (collection)
        push_collector(reader);
    push_root(reader, frame, instruction);
    count_recursion(reader, fiber_start);
}

static bool is_same_call(const struct glimpsed_frame *glimpsed, const zend_execute_data *frame)
{
    return glimpsed->address == frame && glimpsed->function == frame->func;
}

void stack_read_unchanged(struct stack_reader *reader, struct checkpoint at,
                          const zend_execute_data *outermost, const struct glimpse *glimpse)
{
    const zend_execute_data *end = outermost ? outermost->prev_execute_data : at.frame;
    if (outermost && end && is_placeholder(end))
        end = end->prev_execute_data;
    const zend_op *instruction = at.frame ? at.frame->opline : NULL;
    if (glimpse && glimpse->depth > 0 && at.frame && at.frame->func &&
        is_same_call(&glimpse->frames[0], at.frame))
        instruction = innermost_instruction(at.frame, glimpse->frames[0].instruction);
    reader->entries.length = 0;
    push(reader, at.leaf, 0);
    push_calls(reader, at.frame, instruction, end);
}

/* Pushes the innermost `count` frames of a glimpse, whose calls have ended. */
static void push_ended_calls(struct stack_reader *reader, const struct glimpse *glimpse,
                             size_t count)
{
    size_t first = count;
    while (first > 0 && glimpse_function_lasts(glimpse->frames[first - 1].function))
        first--;
    for (const struct glimpsed_frame *ended = &glimpse->frames[first];
         ended < glimpse->frames + count; ended++)
        push(reader, function_id_of(reader->functions, ended->function),
             reader->is_detailed ? line_of(ended->function, ended->instruction) : 0);
}

/* From PHP 8.4 on, some builtins run without a frame. A frame may have gone past such an
 * instruction unnoticed, but not for the whole time between two ticks: it would have been
 * interrupted. */
static void push_frameless_call(struct stack_reader *reader, const struct glimpse *glimpse)
{
    const struct glimpsed_frame *caller = &glimpse->frames[0];
    if (glimpse->last_tick == glimpse->first_tick || !caller->function ||
        !has_instruction(caller->function, caller->instruction))
        return;
    const zend_function *builtin = compat_frameless_builtin(caller->instruction);
    if (builtin)
        push(reader, function_id_of(reader->functions, builtin), 0);
}

void stack_read_glimpsed(struct stack_reader *reader, struct checkpoint at,
                         const struct glimpse *glimpse)
{
    size_t depth = list_frames(reader, at.frame),
           new_calls = depth - count_old_calls(reader, depth);
    const zend_execute_data **frames = frames_of(reader);
    const zend_execute_data *end = new_calls < depth ? frames[new_calls] : NULL;
    reader->entries.length = 0;
    if (!glimpse || glimpse->depth == 0) {
        push(reader, at.leaf, 0);
        push_calls(reader, at.frame, at.frame ? at.frame->opline : NULL, end);
        return;
    }

    /* Finds the glimpse's outermost frame on the stack, and goes inwards while the two agree. */
    size_t seen = glimpse->depth - 1, live = 0;
    while (live < depth && frames[live] != glimpse->frames[seen].address)
        live++;
    if (live == depth ||
        (glimpse->frames[seen].function && !is_same_call(&glimpse->frames[seen], frames[live]))) {
        push_calls(reader, NULL, NULL, NULL);
        return;
    }
    for (; seen > 0 && live > 0 && is_same_call(&glimpse->frames[seen - 1], frames[live - 1]);
         seen--)
        live--;

    const zend_execute_data *frame = frames[live];
    const zend_op *instruction = glimpse->frames[seen].instruction ?: frame->opline;
    if (seen > 0) {
        push_ended_calls(reader, glimpse, seen);
    } else if (frame->func) {
        push(reader, live == 0 ? at.leaf : FUNCTION_SKIPPED, 0);
        push_frameless_call(reader, glimpse);
        instruction = innermost_instruction(frame, instruction);
    }
    push_calls(reader, frame, instruction, live < new_calls ? end : frame);
}

/* Copies */

static size_t count_old_copied_calls(struct stack_reader *reader, const struct stack_copy *copy)
{
    const struct old_call *old = (const struct old_call *)reader->old_calls.bytes;
    size_t count = 0;
    for (; count < MIN(copy->depth, reader->old_calls.length / sizeof *old); count++) {
        const struct glimpsed_frame *seen = &copy->frames[count].seen;
        if (seen->address != old[count].frame || seen->function != old[count].function ||
            (old[count].site && copy->frames[count - 1].seen.instruction != old[count].site)) {
            /* A copy with another bottom may only lack its callers, and so proves nothing. */
            if (count > 0)
                reader->old_calls.length = count * sizeof *old;
            break;
        }
    }
    return count;
}

static bool is_copied_bottom_of_fiber(const struct function_copy *function)
{
    return function->type == ZEND_INTERNAL_FUNCTION && !function->name;
}

/* A fiber or a generator has no callers for a moment while PHP switches to it or from it. */
static bool lacks_callers(const struct stack_copy *copy)
{
    const struct function_copy *bottom = &copy->frames[0].function;
    return copy->depth > 0 &&
           (is_copied_bottom_of_fiber(bottom) || (bottom->flags & ZEND_ACC_GENERATOR));
}

/* Whether the copied call is the one at the checkpoint. That is sure only for a wrapped builtin,
 * whose every call begins with a checkpoint. */
static bool is_live_builtin(const struct copied_frame *copied, const zend_execute_data *frame)
{
    return frame && is_same_call(&copied->seen, frame) &&
           copied->function.type == ZEND_INTERNAL_FUNCTION && builtin_is_wrapped(frame->func);
}

void stack_read_copied(struct stack_reader *reader, struct checkpoint at, struct onlooker *onlooker,
                       const struct stack_copy *copy)
{
    const struct copied_frame *frames = copy->frames;
    bool has_script = copy->depth > 0 && !frames[0].function.name && frames[0].function.file;
    size_t old_calls = count_old_copied_calls(reader, copy), fiber_start = 0;
    size_t first = lacks_callers(copy) ? copy->depth : MAX(old_calls, (size_t)has_script);
    const struct collection *collection = reader->collection;
    uint32_t id;
    reader->entries.length = 0;
    if (copy->depth > 0 && frames[copy->depth - 1].seen.address == at.frame)
        push(reader, at.leaf, 0);
    for (size_t i = copy->depth; i-- > first;) {
        const struct function_copy *function = &frames[i].function;
        if (collection && collection->caller == frames[i].seen.address) {
            push_collector(reader);
            collection = NULL;
        }
        if (is_live_builtin(&frames[i], at.frame)) {
            push_call(reader, at.frame, at.frame->opline);
        } else if (is_copied_bottom_of_fiber(function)) {
            count_recursion(reader, fiber_start);
            fiber_start = entry_count(reader);
        } else if (onlooker_identify(onlooker, reader->functions, function, false, &id)) {
            push(reader, id, reader->is_detailed ? frames[i].line : 0);
        } else {
            reader->entries.length = fiber_start = 0;
        }
    }
    if (collection && first > 0 && collection->caller == frames[first - 1].seen.address)
        push_collector(reader);
    if (reader->is_detailed && has_script && first == 1 &&
        onlooker_identify(onlooker, reader->functions, &frames[0].function, true, &id))
        push(reader, id, frames[0].line);
    else
        push(reader, FUNCTION_ROOT, 0);
    count_recursion(reader, fiber_start);
}
