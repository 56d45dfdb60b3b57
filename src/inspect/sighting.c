#include "inspect/sighting.h"

#include <inttypes.h>

void sighting_deinit(struct sighting *sighting)
{
    vector_deinit(&sighting->native.frames);
    vector_deinit(&sighting->frames);
    vector_deinit(&sighting->mixed);
}

void sighting_reset(struct sighting *sighting, struct address_space *space)
{
    *sighting = (struct sighting){.space = space,
                                  .call.number = NOT_IN_A_SYSCALL,
                                  .native.frames = sighting->native.frames,
                                  .frames = sighting->frames,
                                  .mixed = sighting->mixed};
    sighting->native.frames.count = sighting->frames.count = 0;
}

void sighting_note_end(struct sighting *sighting)
{
    enum unwind_end end = sighting->native.end;
    sighting->cut_reason = end == UNWIND_ROOT ? NULL : unwind_end_reason(end);
}

void sighting_add_php(struct sighting *sighting, struct php_reader *php,
                      const struct php_stack *stack)
{
    sighting->php_failed = stack->state == PHP_UNREADABLE;
    if (!sighting->php_failed) {
        sighting->php = php;
        sighting->php_stack = *stack;
    } else if (!sighting->cut_reason) {
        sighting->cut_reason = "PHP's stack could not be read";
    }
}

static void name_native(struct sighting *sighting, size_t index, enum detail detail)
{
    const struct native_frame *native = &sighting->native.frames.items[index];
    const struct location *location =
        address_space_locate(sighting->space, frame_lookup_address(native), detail);
    size_t first = native->signal_trampoline ? location->frame_count - 1 : 0;
    for (size_t i = first; i < location->frame_count; i++) {
        const struct source_frame *source = &location->frames[i];
        vector_push(&sighting->frames, (struct frame){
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
                                       });
    }
}

static void name_php(struct sighting *sighting, size_t index)
{
    const struct php_frame *php = &sighting->php_stack.frames[index];
    vector_push(&sighting->frames, (struct frame){.kind = FRAME_PHP,
                                                  .function = php->function,
                                                  .file = php->file,
                                                  .line = php->line,
                                                  .first_line = php->first_line});
}

void sighting_name(struct sighting *sighting, const struct inspect_options *options)
{
    enum detail detail = options->names_only ? DETAIL_NAMES : DETAIL_SOURCE;
    sighting->frames.count = 0;
    if (!sighting->php || sighting->native.frames.count == 0) {
        for (size_t i = 0; i < sighting->native.frames.count; i++)
            name_native(sighting, i, detail);
        for (size_t i = 0; i < sighting->php_stack.frame_count; i++)
            name_php(sighting, i);
        return;
    }
    php_join(sighting->php, &sighting->native, !options->vm_frames, &sighting->mixed);
    vector_each (mixed, &sighting->mixed) {
        if (mixed->is_php)
            name_php(sighting, mixed->index);
        else
            name_native(sighting, mixed->index, detail);
    }
}

struct str frame_name(const struct frame *frame, struct buffer *scratch)
{
    if (frame->signal_trampoline)
        return SIGNAL_FRAME_NAME;
    if (frame->function.size)
        return frame->function;
    if (frame->module.size == 0)
        return STR("??");
    scratch->size = 0;
    buffer_printf(scratch, "%.*s+0x%" PRIx64, STR_ARG(str_basename(frame->module)),
                  frame->function_offset);
    return buffer_str(scratch);
}
