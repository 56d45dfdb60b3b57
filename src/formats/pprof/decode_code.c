#include "formats/pprof/decode_code.h"

#include <inttypes.h>

#include "formats/io/stack_builder.h"
#include "formats/pprof/comments.h"
#include "profile/source_digest.h"

/* What a mapping says of the code in it. */
struct mapped_code {
    enum code_kind kind;
    uint32_t module;
    uint64_t bias;
};

void code_decoder_deinit(struct code_decoder *code)
{
    id_map_deinit(&code->mappings_by_id);
    id_map_deinit(&code->functions_by_id);
    id_map_deinit(&code->locations_by_id);
    id_map_deinit(&code->functions_read);
    vector_deinit(&code->mappings);
    vector_deinit(&code->starts);
    vector_deinit(&code->frames);
}

struct str code_decoder_string(struct code_decoder *code, int64_t index)
{
    if ((uint64_t)index >= code->message->n_string_table) {
        code->string_is_missing = true;
        return STR("");
    }
    ProtobufCBinaryData text = code->message->string_table[index];
    return (struct str){(const char *)text.data, text.len};
}

static struct mapped_code read_mapping(struct code_decoder *code, const Pprof__Mapping *mapping)
{
    struct str path = code_decoder_string(code, mapping->filename);
    if (path.size == 0)
        return (struct mapped_code){0};
    if (str_equal(path, PPROF_MAPPING_PHP))
        return (struct mapped_code){.kind = CODE_PHP};
    if (str_equal(path, PPROF_MAPPING_NATIVE))
        return (struct mapped_code){.kind = CODE_NATIVE};
    bool is_kernel = str_starts_with(path, PPROF_MAPPING_KERNEL);
    if (is_kernel && mapping->has_bias)
        return (struct mapped_code){.kind = CODE_KERNEL};
    struct profile_module module = {
        .path = path,
        .build_id = code_decoder_string(code, mapping->build_id),
        .start = mapping->memory_start,
        .limit = mapping->memory_limit,
        .file_offset = mapping->file_offset,
        .bias = mapping->has_bias ? mapping->bias : mapping->memory_start - mapping->file_offset,
        .has_file_offsets = !mapping->has_bias,
    };
    return (struct mapped_code){is_kernel ? CODE_KERNEL : CODE_NATIVE,
                                profile_add_module(code->profile, &module), module.bias};
}

static struct mapped_code mapping_with_id(const struct code_decoder *code, uint64_t id)
{
    uint32_t index = id_map_get(&code->mappings_by_id, id);
    return index == NO_ID ? (struct mapped_code){0} : code->mappings.items[index];
}

static const Pprof__Function *function_with_id(const struct code_decoder *code, uint64_t id)
{
    uint32_t index = id_map_get(&code->functions_by_id, id);
    return index == NO_ID ? NULL : code->message->function[index];
}

/* Some writers know no lines, and put each function's first line in their place. The first release
 * did, and a trace's writer does. */
static bool lines_are_declarations(const struct code_decoder *code)
{
    const Pprof__Profile *message = code->message;
    for (size_t i = 0; i < message->n_mapping; i++)
        if (message->mapping[i]->has_line_numbers)
            return false;
    for (size_t i = 0; i < message->n_location; i++) {
        const Pprof__Location *location = message->location[i];
        for (size_t j = 0; j < location->n_line; j++) {
            const Pprof__Function *function =
                function_with_id(code, location->line[j]->function_id);
            if (location->address || !function || function->start_line != location->line[j]->line)
                return false;
        }
    }
    return true;
}

/* The first release had one function for each name, placed wherever that name was first seen. */
static bool is_from_first_release(const struct code_decoder *code)
{
    const Pprof__Profile *message = code->message;
    return code->lines_are_declarations && message->n_mapping == 1 &&
           message->mapping[0]->has_functions && !message->mapping[0]->filename &&
           !message->mapping[0]->has_bias && message->default_sample_type;
}

static uint32_t line_number(int64_t line)
{
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

static uint32_t read_function(struct code_decoder *code, const Pprof__Function *given,
                              const Pprof__Location *location, int64_t sampled_line)
{
    struct mapped_code mapped =
        mapping_with_id(code, given->mapping_id ? given->mapping_id : location->mapping_id);
    int64_t line = given->start_line;
    if (!line)
        line = given->mapping_id ? given->sampled_line : sampled_line;
    struct function function = {
        .name = code_decoder_string(code, given->name ? given->name : given->system_name),
        .kind = mapped.kind,
        .module = mapped.module,
        .file = code_decoder_string(code, given->filename),
        .line_is_sampled = line && (!given->start_line || code->merges_namesakes),
        .offset = given->offset,
    };
    function.line = function.file.size ? line_number(line) : 0;
    if (function.name.size == 0)
        return function_in_module(code->profile, mapped.module);
    profile_add_source_digest(code->profile, function.file, given->source_digest);
    return profile_add_function(code->profile, &function);
}

/* Fills in the function, the line and the file of a frame. */
static struct error *read_line(struct code_decoder *code, const Pprof__Location *location,
                               const Pprof__Line *line, struct profile_location *frame)
{
    const Pprof__Function *given = function_with_id(code, line->function_id);
    if (!given && line->function_id)
        return error_new("location %" PRIu64 " refers to function %" PRIu64
                         ", which is missing; was the file cut off?",
                         location->id, line->function_id);
    if (!given) {
        frame->function = function_in_module(code->profile, frame->module);
        return NULL;
    }
    const Pprof__Function *whole = given->part_of ? function_with_id(code, given->part_of) : NULL;
    if (whole) {
        frame->file = code_decoder_string(code, given->filename);
        profile_add_source_digest(code->profile, frame->file, given->source_digest);
        given = whole;
    }
    uint64_t key = id_pair(id_map_get(&code->functions_by_id, given->id),
                           id_map_get(&code->mappings_by_id, location->mapping_id));
    frame->function = id_map_get(&code->functions_read, key);
    if (frame->function == NO_ID) {
        frame->function = read_function(code, given, location, line->line);
        id_map_set(&code->functions_read, key, frame->function);
    }
    frame->line = code->lines_are_declarations ? 0 : line_number(line->line);
    return NULL;
}

static struct error *read_location(struct code_decoder *code, const Pprof__Location *location)
{
    static const Pprof__Line no_line = PPROF__LINE__INIT;
    struct mapped_code mapped = mapping_with_id(code, location->mapping_id);
    size_t count = location->n_line ? location->n_line : 1;
    for (size_t i = count; i-- > 0;) {
        struct profile_location frame = {.module = mapped.module, .inlined = i + 1 < count};
        struct error *error =
            read_line(code, location, location->n_line ? location->line[i] : &no_line, &frame);
        if (error)
            return error;
        if (location->address && mapped.module)
            frame.offset = location->address - mapped.bias;
        else
            frame.module = NO_MODULE;
        vector_push(&code->frames, profile_add_location(code->profile, &frame));
    }
    uint32_t fresh = (uint32_t)code->starts.count - 1;
    if (id_map_intern(&code->locations_by_id, location->id, fresh) != fresh)
        return error_new("two locations have the id %" PRIu64, location->id);
    vector_push(&code->starts, code->frames.count);
    return NULL;
}

struct error *code_decoder_read(struct code_decoder *code)
{
    const Pprof__Profile *message = code->message;
    for (uint32_t i = 0; i < message->n_mapping; i++) {
        id_map_set(&code->mappings_by_id, message->mapping[i]->id, i);
        vector_push(&code->mappings, read_mapping(code, message->mapping[i]));
    }
    for (uint32_t i = 0; i < message->n_function; i++)
        if (id_map_intern(&code->functions_by_id, message->function[i]->id, i) != i)
            return error_new("two functions have the id %" PRIu64, message->function[i]->id);
    code->lines_are_declarations = lines_are_declarations(code);
    code->merges_namesakes = is_from_first_release(code);

    struct error *error = NULL;
    vector_push(&code->starts, 0);
    for (size_t i = 0; !error && i < message->n_location; i++)
        error = read_location(code, message->location[i]);
    return error;
}

struct error *code_decoder_push(const struct code_decoder *code, uint64_t id, location_chain *stack)
{
    uint32_t index = id_map_get(&code->locations_by_id, id);
    if (index == NO_ID)
        return error_new("its location %" PRIu64 " is missing; was the file cut off?", id);
    struct error *error = NULL;
    for (size_t i = code->starts.items[index]; !error && i < code->starts.items[index + 1]; i++)
        error = push_frame(stack, code->frames.items[i]);
    return error;
}
