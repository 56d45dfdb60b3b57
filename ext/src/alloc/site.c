#include "alloc/site.h"

#include "sample/interrupt.h"

/* Endless recursion is a common way to run out of memory, and must not make each sample slow. */
enum { MAX_DEPTH = 256, MAX_PATHS = 1 << 20 };

enum { HASHED_FRAMES = 3 };

#if defined(HAVE_GCC_GLOBAL_REGS) && (defined(__x86_64__) || defined(__aarch64__))
enum { CAN_READ_REGISTER = true };
#else
enum { CAN_READ_REGISTER = false };
#endif

static bool has_instruction(const zend_op_array *code, const zend_op *instruction)
{
    uintptr_t offset = (uintptr_t)instruction - (uintptr_t)code->opcodes;
    return offset < code->last * sizeof(zend_op) && offset % sizeof(zend_op) == 0;
}

/* Before PHP 8.2, the VM makes a closure without noting its place. */
static bool may_be_at_unnoted_closure(const zend_op_array *code)
{
    for (uint32_t i = 0; PHP_VERSION_ID < 80200 && i < code->last; i++) {
        if (code->opcodes[i].opcode == ZEND_DECLARE_LAMBDA_FUNCTION)
            return true;
    }
    return false;
}

/* The line that a frame of user code is running, or 0. */
static uint32_t running_line(const zend_execute_data *frame, const zend_op *in_register)
{
    const zend_op_array *code = &frame->func->op_array;
    if (code->line_start == code->line_end)
        return code->line_start;
    /* JIT code allocates without noting its place, either in the frame or in the register. */
    if (!CAN_READ_REGISTER || !interrupt_is_safe())
        return 0;
    if (has_instruction(code, in_register))
        return in_register->lineno;
    if (may_be_at_unnoted_closure(code))
        return 0;
    /* A function that needs so many registers may also fail, so the VM has noted its place. */
    return has_instruction(code, frame->opline) ? frame->opline->lineno : 0;
}

uint64_t site_hash(const zend_op *in_register)
{
    uint64_t hash = 0;
    const zend_execute_data *frame = EG(current_execute_data);
    for (int depth = 0; frame && depth < HASHED_FRAMES; depth++, frame = frame->prev_execute_data) {
        if (!frame->func || !ZEND_USER_CODE(frame->func->type))
            continue;
        bool is_running = depth == 0 && has_instruction(&frame->func->op_array, in_register);
        hash = (hash ^ (uintptr_t)(is_running ? in_register : frame->opline)) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

/* Opcache makes up a frame for code that it is caching, and its optimizer calls builtins from one.
 */
static bool is_made_up(const zend_execute_data *frame)
{
    return frame && frame->func && !frame->prev_execute_data && ZEND_USER_CODE(frame->func->type) &&
           !frame->run_time_cache;
}

static const zend_execute_data *innermost_frame(void)
{
    const zend_execute_data *frame = EG(current_execute_data);
    if (frame && (is_made_up(frame) || is_made_up(frame->prev_execute_data)))
        return NULL;
    /* While PHP packs the arguments for __call(), the frame's function is only a stand-in. */
    if (frame && frame->func && (frame->func->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE))
        return frame->prev_execute_data;
    return frame;
}

static const zend_execute_data *outermost_to_read(const zend_execute_data *frame, bool *is_cut)
{
    for (int depth = 1; frame && frame->prev_execute_data && depth < MAX_DEPTH; depth++)
        frame = frame->prev_execute_data;
    *is_cut = frame && frame->prev_execute_data && frame->prev_execute_data->prev_execute_data;
    return frame;
}

static struct edge *extend(struct profile *profile, const struct edge *path, uint32_t function,
                           uint32_t line)
{
    struct edge *longer = edge_get(&profile->paths, (uintptr_t)path, location_make(function, line));
    edge_assign_rank(&profile->paths, longer);
    return longer;
}

static struct edge *extend_by_mark(struct profile *profile, const struct edge *path,
                                   const char *mark)
{
    return extend(profile, path, function_id_of_name(&profile->functions, mark, ""), 0);
}

struct edge *site_path(struct stack_reader *reader, struct profile *profile,
                       const zend_op *in_register)
{
    const zend_execute_data *frame = innermost_frame();
    bool is_cut;
    stack_read_unchanged(reader, (struct checkpoint){frame, FUNCTION_SKIPPED},
                         outermost_to_read(frame, &is_cut), NULL);
    struct stack_entry *stack = (struct stack_entry *)reader->entries.bytes;
    size_t depth = reader->entries.length / sizeof *stack;
    if (frame && frame == EG(current_execute_data) && frame->func &&
        ZEND_USER_CODE(frame->func->type))
        stack[0].line = running_line(frame, in_register);

    depth--;
    struct edge *path = extend(profile, NULL, stack[depth].function, stack[depth].line);
    if (is_cut)
        path = extend_by_mark(profile, path, "(deeper calls)");
    while (depth-- > 0) {
        struct stack_entry entry = stack[depth];
        if (profile->paths.count >= MAX_PATHS &&
            !edge_find(&profile->paths, (uintptr_t)path, location_make(entry.function, entry.line)))
            return extend_by_mark(profile, path, "(other)");
        path = extend(profile, path, entry.function, entry.line);
    }
    return path;
}
