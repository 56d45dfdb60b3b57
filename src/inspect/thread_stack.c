#include "inspect/thread_stack.h"

#include <inttypes.h>

#include "base/clock.h"

void thread_stack_deinit(struct thread_stack *stack)
{
    vector_deinit(&stack->native.frames);
    vector_deinit(&stack->kernel);
    vector_deinit(&stack->frames);
    vector_deinit(&stack->addresses);
    vector_deinit(&stack->mixed);
}

void thread_stack_reset(struct thread_stack *stack, struct address_space *space)
{
    *stack = (struct thread_stack){.space = space,
                                   .time_ns = monotonic_ns(),
                                   .kernel = stack->kernel,
                                   .call.number = NOT_IN_A_SYSCALL,
                                   .native.frames = stack->native.frames,
                                   .frames = stack->frames,
                                   .addresses = stack->addresses,
                                   .mixed = stack->mixed};
    stack->kernel.count = stack->native.frames.count = stack->frames.count = 0;
}

static void unwind_with_chain(struct thread_stack *stack, const struct registers *registers,
                              struct memory *memory, const struct frame_chain *chain)
{
    unwind(&(struct unwinder){stack->space, php_find_jit_host, chain, stack->may_read_code},
           registers, memory, &stack->native);
    enum unwind_end end = stack->native.end;
    stack->cut_reason = end == UNWIND_ROOT ? NULL : unwind_end_reason(end);
}

void thread_stack_unwind(struct thread_stack *stack, const struct registers *registers,
                         struct memory *memory)
{
    unwind_with_chain(stack, registers, memory, NULL);
}

void thread_stack_unwind_snapshot(struct thread_stack *stack, struct snapshot *snapshot,
                                  struct kernel_symbols *symbols)
{
    unwind_with_chain(stack, &snapshot->registers, &snapshot->memory, &snapshot->chain);
    kernel_symbols_name(symbols, &snapshot->kernel, &stack->kernel);
    stack->call = snapshot->call;
    stack->thread_pointer = snapshot->registers.thread_pointer;
}

void thread_stack_without_memory(struct thread_stack *stack, const struct snapshot *snapshot,
                                 struct kernel_symbols *symbols)
{
    kernel_symbols_name(symbols, &snapshot->kernel, &stack->kernel);
    stack->cut_reason = "it was starting or exiting";
}

void thread_stack_cut_at_unloaded_code(struct thread_stack *stack, size_t current)
{
    if (current == stack->native.frames.count)
        return;
    stack->native.frames.count = current;
    stack->native.end = UNWIND_NOT_MAPPED;
    stack->cut_reason = "it exited, or its code was unloaded";
}

void thread_stack_add_php(struct thread_stack *stack, const struct php_stack *php)
{
    stack->php = *php;
    if (php->state == PHP_UNREADABLE && !stack->cut_reason)
        stack->cut_reason = "PHP's stack could not be read";
}

static void name_native(struct thread_stack *stack, size_t index, enum detail detail)
{
    const struct native_frame *native = &stack->native.frames.items[index];
    const struct location *location =
        address_space_locate(stack->space, frame_lookup_address(native), detail);
    bool is_cut_here = stack->cut_reason && index + 1 == stack->native.frames.count;
    if ((location->generated || is_cut_here) && !location->frames->function.size)
        address_space_advise(stack->space, native->pc, JIT_LACKS_NAME);
    if (location->generated && is_cut_here)
        address_space_advise(stack->space, native->pc, JIT_LACKS_CALLER);
    size_t first = native->signal_trampoline ? location->frame_count - 1 : 0;
    for (size_t i = first; i < location->frame_count; i++) {
        const struct source_frame *source = &location->frames[i];
        vector_push(&stack->frames, (struct frame){
                                        .kind = FRAME_NATIVE,
                                        .function = source->function,
                                        .file = source->file,
                                        .line = source->line,
                                        .first_line = source->first_line,
                                        .address = native->pc,
                                        .module = location->module,
                                        .function_offset = location->function_offset,
                                        .inlined = i + 1 < location->frame_count,
                                        .signal_trampoline = native->signal_trampoline,
                                        .generated = location->generated,
                                        .location = location,
                                        .source = source,
                                    });
    }
}

static void name_php(struct thread_stack *stack, size_t index, uint32_t line)
{
    const struct php_frame *php = &stack->php.frames[index];
    vector_push(&stack->frames, (struct frame){.kind = FRAME_PHP,
                                               .function = php->function,
                                               .file = php->file,
                                               .line = line,
                                               .first_line = php->first_line,
                                               .values = php->values});
}

static struct native_addresses list_addresses(struct thread_stack *stack)
{
    stack->addresses.count = 0;
    vector_each (frame, &stack->native.frames)
        vector_push(&stack->addresses, frame_lookup_address(frame));
    return (struct native_addresses){stack->addresses.items, stack->addresses.count,
                                     stack->native.end == UNWIND_ROOT};
}

void thread_stack_name(struct thread_stack *stack, const struct inspect_options *options)
{
    enum detail detail = options->names_only ? DETAIL_NAMES : DETAIL_SOURCE;
    stack->frames.count = 0;
    vector_each (name, &stack->kernel)
        vector_push(&stack->frames, (struct frame){.kind = FRAME_KERNEL,
                                                   .function = name->size ? *name : STR("??"),
                                                   .module = KERNEL_MODULE});
    if (stack->php.frame_count == 0 || stack->native.frames.count == 0) {
        for (size_t i = 0; i < stack->native.frames.count; i++)
            name_native(stack, i, detail);
        for (size_t i = 0; i < stack->php.frame_count; i++)
            name_php(stack, i, stack->php.frames[i].line);
        return;
    }
    php_join(&stack->php, list_addresses(stack), !options->vm_frames, &stack->mixed);
    vector_each (mixed, &stack->mixed) {
        if (mixed->is_php)
            name_php(stack, mixed->index, mixed->line);
        else
            name_native(stack, mixed->index, detail);
    }
}

struct str frame_name(const struct frame *frame, struct buffer *scratch)
{
    if (frame->signal_trampoline)
        return SIGNAL_FRAME_NAME;
    if (frame->function.size)
        return frame->function;
    if (frame->module.size == 0)
        return frame->generated ? STR("[JIT code]") : STR("??");
    scratch->size = 0;
    buffer_printf(scratch, "%.*s+0x%" PRIx64, STR_ARG(str_basename(frame->module)),
                  frame->function_offset);
    return buffer_str(scratch);
}
