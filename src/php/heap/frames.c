/* What calls hold: their variables, arguments and temporaries, and their functions' statics. */
#include "php/heap/walk.h"

enum { LONGEST_NAME = 200 };

uint32_t walk_add_variable(struct walk *walk, uint32_t holder, enum root_rank rank, uint32_t text)
{
    uint32_t vertex = graph_add_vertex(&walk->graph, 0, ZVAL_UNDEFINED);
    if (holder)
        graph_add_arc(&walk->graph, holder, vertex, text_step(text));
    else
        vector_push(&walk->roots, (struct root){vertex, text, rank});
    return vertex;
}

/* A root is "f()::$name", and the same within an object is "->{f()::$name}". */
static uint32_t variable_text(struct walk *walk, uint32_t holder, struct str prefix,
                              struct str name)
{
    return walk_text(walk, "%s%.*s%.*s%s", holder ? "->{" : "", STR_ARG(prefix), STR_ARG(name),
                     holder ? "}" : "");
}

static void hold_variable(struct walk *walk, uint32_t holder, enum root_rank rank,
                          struct str prefix, struct str name, struct zval value)
{
    uint32_t vertex = walk_find_value(walk, value);
    if (vertex == NO_ID)
        return;
    uint32_t text = variable_text(walk, holder, prefix, name);
    if (holder)
        graph_add_arc(&walk->graph, holder, vertex, text_step(text));
    else
        graph_add_arc(&walk->graph, walk_add_variable(walk, 0, rank, text), vertex,
                      text_step(NO_ID));
}

void walk_variables(struct walk *walk, uint32_t holder, enum root_rank rank, uint32_t owner,
                    uint64_t address, struct str prefix)
{
    struct ztable table;
    struct ztable_entry entry;
    if (!address || !walk_claim_table(walk, owner, address, &table))
        return;
    walk_claim(walk, owner, address);
    struct buffer name = {0};
    for (uint32_t slot = 0; slot < table.used; slot++) {
        if (!ztable_read_entry(&walk->reader, &table, slot, &entry) || !entry.value.type ||
            (entry.value.type == ZVAL_INDIRECT &&
             !zval_read(&walk->reader, entry.value.address, &entry.value)))
            continue;
        name.size = 0;
        buffer_append_byte(&name, '$');
        zstring_read(&walk->reader, entry.key, LONGEST_NAME, &name, NULL);
        walk_hold(walk, owner, text_step(walk->keys),
                  (struct zval){.type = ZVAL_STRING, .address = entry.key});
        hold_variable(walk, holder, rank, prefix, buffer_str(&name), entry.value);
    }
    buffer_deinit(&name);
}

uint64_t walk_map_pointer(struct walk *walk, uint64_t address)
{
    const struct value_reader *reader = &walk->reader;
    uint64_t pointer = peek_u64(reader, address);
    if (pointer & 1)
        pointer +=
            peek_u64(reader, walk->blocks.copy->globals.compiler + reader->layout->compiler_map);
    else if (!pointer || reader->layout->map_pointers_are_direct)
        return pointer;
    return peek_u64(reader, pointer - pointer % WORD);
}

uint64_t walk_statics_of(struct walk *walk, uint64_t function)
{
    return walk_map_pointer(walk, function + walk->reader.layout->function_statics);
}

struct str walk_function_name(struct walk *walk, uint64_t function)
{
    const struct value_reader *reader = &walk->reader;
    uint64_t class = peek_u64(reader, function + reader->layout->function_class);
    walk->name.size = 0;
    if (class && zclass_read_name(reader, class, &walk->name))
        buffer_append(&walk->name, STR("::"));
    if (!zstring_read(reader, peek_u64(reader, function + reader->layout->function_name),
                      LONGEST_NAME, &walk->name, NULL))
        buffer_append(&walk->name, STR("main"));
    buffer_append(&walk->name, STR("()::"));
    return string_table_keep(&walk->graph.texts, buffer_str(&walk->name));
}

static void hold_locals(struct walk *walk, uint32_t holder, const struct zframe *frame,
                        struct str prefix)
{
    const struct value_reader *reader = &walk->reader;
    struct buffer name = {0};
    struct zval value;
    for (uint32_t i = 0; i < frame->variable_count; i++) {
        name.size = 0;
        buffer_append_byte(&name, '$');
        if (zval_read(reader, frame->slots + (uint64_t)i * reader->layout->value_size, &value) &&
            zfunction_read_variable_name(reader, frame->function, i, &name))
            hold_variable(walk, holder, ROOT_FRAME, prefix, buffer_str(&name), value);
    }
    buffer_deinit(&name);
}

static bool fits_its_page(struct walk *walk, uint64_t address, uint64_t slot_count)
{
    const struct php_layout *layout = walk->reader.layout;
    struct block page;
    return blocks_find(&walk->blocks, address, &page) &&
           address + layout->frame_slots + slot_count * layout->value_size <=
               page.address + page.size;
}

/* Temporaries, and the arguments of calls that are being prepared, are stale as often as not. */
static void search_temporaries(struct walk *walk, uint32_t holder, uint64_t address,
                               const struct zframe *frame, struct str prefix)
{
    const struct value_reader *reader = &walk->reader;
    const struct php_layout *layout = reader->layout;
    uint32_t text =
        variable_text(walk, holder, prefix, holder ? STR("temporary") : STR("{temporary}"));
    struct search_area area = {frame->slots + (uint64_t)frame->variable_count * layout->value_size,
                               (uint64_t)frame->temporary_count * layout->value_size,
                               walk_add_variable(walk, holder, ROOT_FRAME, text), NO_ID,
                               AREA_VALUES};
    walk_search_later(walk, SEARCH_TEMPORARIES, area);
    for (uint64_t call = peek_u64(reader, address + layout->frame_pending_call); call;
         call = peek_u64(reader, call + layout->frame_caller)) {
        uint64_t count = peek_u32(reader, call + layout->frame_argument_count);
        if (!fits_its_page(walk, call, count) || !walk_is_new(walk, call + layout->frame_this))
            break;
        area.address = call + layout->frame_this;
        area.size = layout->frame_slots - layout->frame_this + count * layout->value_size;
        walk_search_later(walk, SEARCH_TEMPORARIES, area);
    }
}

void walk_frame(struct walk *walk, uint32_t holder, uint64_t address)
{
    const struct value_reader *reader = &walk->reader;
    const struct php_layout *layout = reader->layout;
    struct zframe frame;
    if (!zframe_read(reader, address, &frame) ||
        !fits_its_page(walk, address, (uint64_t)frame.variable_count + frame.temporary_count) ||
        !fits_its_page(walk, address, frame.argument_count))
        return;
    struct str prefix = walk_function_name(walk, frame.function);
    uint32_t flags = peek_u32(reader, address + layout->frame_flags);
    if (frame.symbols)
        walk_variables(walk, holder, ROOT_FRAME, holder ? holder : walk->code, frame.symbols,
                       prefix);
    else
        hold_locals(walk, holder, &frame, prefix);

    struct str arguments = holder ? STR("arguments") : STR("{arguments}");
    struct zval value;
    for (uint32_t i = frame.is_builtin ? 0 : frame.parameter_count; i < frame.argument_count; i++)
        if (zval_read(reader, zframe_argument(reader, &frame, i), &value))
            hold_variable(walk, holder, ROOT_FRAME, prefix, arguments, value);
    hold_variable(walk, holder, ROOT_FRAME, prefix, arguments,
                  (struct zval){.type = ZVAL_ARRAY, .address = frame.named_arguments});
    if (flags & layout->frame_flag_owns_this)
        hold_variable(walk, holder, ROOT_FRAME, prefix, STR("$this"),
                      (struct zval){.type = ZVAL_OBJECT, .address = frame.this_object});
    if (flags & layout->frame_flag_closure)
        hold_variable(walk, holder, ROOT_FRAME, prefix, STR("{closure}"),
                      (struct zval){.type = ZVAL_OBJECT,
                                    .address = frame.function - layout->closure_function});
    if (frame.is_builtin)
        return;
    search_temporaries(walk, holder, address, &frame, prefix);
    /* The code of a file is in no table. */
    if (!peek_u64(reader, frame.function + layout->function_name))
        walk_search_block(walk, SEARCH_CODE,
                          (struct search_area){frame.function, 0, walk->code, NO_ID, AREA_CODE});
}

void walk_frames(struct walk *walk, uint32_t holder, uint32_t stack, uint64_t frame)
{
    const struct value_reader *reader = &walk->reader;
    for (; fits_its_page(walk, frame, 0) && walk_is_new(walk, frame);
         frame = peek_u64(reader, frame + reader->layout->frame_caller)) {
        /* A generator's frame, and its stand-in, are walked with the generator. */
        if (!peek_u64(reader, frame + reader->layout->frame_function) ||
            peek_u32(reader, frame + reader->layout->frame_flags) &
                reader->layout->frame_flag_generator)
            continue;
        walk_claim(walk, stack, frame);
        walk_frame(walk, holder, frame);
    }
}
