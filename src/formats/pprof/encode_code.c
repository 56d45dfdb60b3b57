/* Writing a profile's modules, functions and locations as pprof's. */
#include "formats/pprof/comments.h"
#include "formats/pprof/encoder.h"
#include "profile/source_digest.h"

enum { KIND_COUNT = CODE_KERNEL + 1 };

/* Mappings are made when first needed. There is a slot for each module, and after those, one for
 * each kind of code that is in no module. */
struct code_encoder {
    struct encoder *encoder;
    const struct profile *tree;
    Pprof__Mapping **mappings;
    struct string_table other_files;
    struct id_map parts; /* from a function and another file to the id of an entry for both */
    struct string_table location_keys;
    location_chain frames;
};

static Pprof__Mapping *new_mapping(struct encoder *encoder, struct profile_module module)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = encoder->message.n_mapping + 1;
    mapping.filename = encoder_string(encoder, module.path);
    mapping.build_id = encoder_string(encoder, module.build_id);
    mapping.memory_start = module.start;
    mapping.memory_limit = module.limit;
    mapping.file_offset = module.file_offset;
    mapping.has_bias = !module.has_file_offsets;
    mapping.bias = mapping.has_bias ? module.bias : 0;
    mapping.has_functions = true;
    return encoder->message.mapping[encoder->message.n_mapping++] = KEEP(encoder, mapping);
}

static Pprof__Mapping *mapping_for(struct code_encoder *code, uint32_t module, enum code_kind kind)
{
    const struct str names[KIND_COUNT] = {[CODE_NATIVE] = PPROF_MAPPING_NATIVE,
                                          [CODE_PHP] = PPROF_MAPPING_PHP,
                                          [CODE_KERNEL] = PPROF_MAPPING_KERNEL};
    bool is_mapped = module != NO_MODULE && kind != CODE_PHP && kind != CODE_KERNEL;
    Pprof__Mapping **slot = &code->mappings[is_mapped ? module : code->tree->modules.count + kind];
    if (!*slot)
        *slot =
            new_mapping(code->encoder, is_mapped ? code->tree->modules.items[module]
                                                 : (struct profile_module){.path = names[kind]});
    return *slot;
}

static Pprof__Mapping *mapping_of(struct code_encoder *code,
                                  const struct profile_location *location)
{
    const struct function *function = &code->tree->functions.items[location->function];
    return mapping_for(code, location->module ? location->module : function->module,
                       function->kind);
}

/* pprof takes the first mapping for the program itself. */
static void add_program_mapping(struct code_encoder *code)
{
    for (uint32_t module = NO_MODULE + 1; module < code->tree->modules.count; module++) {
        struct str name = str_basename(code->tree->modules.items[module].path);
        if (!str_contains(name, STR(".so")) && !str_starts_with(name, STR("["))) {
            mapping_for(code, module, CODE_NATIVE);
            return;
        }
    }
}

/* pprof looks up the addresses of a mapping that claims neither functions nor lines. */
static void mark_what_is_known(struct code_encoder *code)
{
    vector_each (location, &code->tree->locations) {
        Pprof__Mapping *mapping = mapping_of(code, location);
        if (location->line)
            mapping->has_filenames = mapping->has_line_numbers = mapping->has_inline_frames = true;
        else if (location->offset && profile_is_unnamed(code->tree, location->function))
            mapping->has_functions = false;
    }
    const Pprof__Profile *message = &code->encoder->message;
    for (size_t i = 0; i < message->n_mapping; i++)
        message->mapping[i]->has_functions |= message->mapping[i]->has_line_numbers;
}

static Pprof__Function *new_function(struct encoder *encoder, struct str name, struct str file)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = encoder->message.n_function + 1;
    function.name = encoder_string(encoder, name);
    function.filename = encoder_string(encoder, file);
    function.source_digest = profile_source_digest(encoder->tree, file);
    return encoder->message.function[encoder->message.n_function++] = KEEP(encoder, function);
}

/* Each has its index plus one as its id. */
static void add_functions(struct code_encoder *code)
{
    vector_each (known, &code->tree->functions) {
        Pprof__Function *function = new_function(code->encoder, known->name, known->file);
        *(known->line_is_sampled ? &function->sampled_line : &function->start_line) = known->line;
        function->mapping_id = mapping_for(code, known->module, known->kind)->id;
        function->offset = known->offset;
    }
}

static uint64_t function_id(struct code_encoder *code, const struct profile_location *location)
{
    if (location->file.size == 0)
        return location->function + 1;
    uint32_t file = string_table_intern(&code->other_files, location->file);
    uint32_t fresh = (uint32_t)code->encoder->message.n_function + 1;
    uint32_t id = id_map_intern(&code->parts, id_pair(location->function, file), fresh);
    if (id == fresh)
        new_function(code->encoder, profile_name(code->tree, location->function), location->file)
            ->part_of = location->function + 1;
    return id;
}

/* The id of the location that holds `code->frames`, which are innermost first. */
static uint32_t location_id(struct code_encoder *code)
{
    struct encoder *encoder = code->encoder;
    struct str key = {(const char *)code->frames.items, code->frames.count * sizeof(uint32_t)};
    uint32_t id = string_table_intern(&code->location_keys, key) + 1;
    if (id <= encoder->message.n_location)
        return id;

    const struct profile_location *known = &code->tree->locations.items[code->frames.items[0]];
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping_id = mapping_of(code, known)->id;
    if (known->offset)
        location.address = known->offset + code->tree->modules.items[known->module].bias;
    location.line = NEW_ARRAY(encoder, Pprof__Line *, code->frames.count);
    vector_each (frame, &code->frames) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function_id(code, &code->tree->locations.items[*frame]);
        line.line = code->tree->locations.items[*frame].line;
        location.line[location.n_line++] = KEEP(encoder, line);
    }
    encoder->message.location[encoder->message.n_location++] = KEEP(encoder, location);
    return id;
}

static bool is_inlined_in_parent(const struct profile *tree, uint32_t node)
{
    uint32_t parent = tree->nodes.items[node].parent;
    const struct profile_location *inner = profile_node_location(tree, node);
    return inner->inlined && parent != NO_ID &&
           profile_node_location(tree, parent)->offset == inner->offset &&
           profile_node_location(tree, parent)->module == inner->module;
}

static struct encoded_node encode_node(struct code_encoder *code, uint32_t node)
{
    const struct node *nodes = code->tree->nodes.items;
    code->frames.count = 0;
    for (bool more = true; more; node = nodes[node].parent) {
        vector_push(&code->frames, nodes[node].location);
        more = is_inlined_in_parent(code->tree, node);
    }
    return (struct encoded_node){location_id(code), node};
}

const struct encoded_node *encoder_add_code(struct encoder *encoder)
{
    const struct profile *tree = encoder->tree;
    Pprof__Profile *message = &encoder->message;
    size_t slots = tree->modules.count + KIND_COUNT;
    message->mapping = NEW_ARRAY(encoder, Pprof__Mapping *, slots);
    message->function =
        NEW_ARRAY(encoder, Pprof__Function *, tree->functions.count + tree->locations.count);
    message->location = NEW_ARRAY(encoder, Pprof__Location *, tree->nodes.count);

    struct code_encoder code = {.encoder = encoder, .tree = tree};
    code.mappings = xcalloc(slots, sizeof(Pprof__Mapping *));
    add_program_mapping(&code);
    add_functions(&code);
    mark_what_is_known(&code);

    struct encoded_node *nodes = NEW_ARRAY(encoder, struct encoded_node, tree->nodes.count);
    for (size_t node = 0; node < tree->nodes.count; node++)
        nodes[node].location_id = 0;
    vector_each (sample, &tree->samples)
        for (uint32_t at = sample->node; at != NO_ID && !nodes[at].location_id;
             at = nodes[at].caller)
            nodes[at] = encode_node(&code, at);

    free(code.mappings);
    string_table_deinit(&code.other_files);
    string_table_deinit(&code.location_keys);
    id_map_deinit(&code.parts);
    vector_deinit(&code.frames);
    return nodes;
}
