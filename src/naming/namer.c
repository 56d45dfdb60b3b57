#include "naming/namer.h"

#include "base/buffer.h"
#include "naming/native_location.h"
#include "profile/copy.h"
#include "symbols/module.h"

struct namer {
    struct warnings *warnings;
    struct debug_folders folders;
    struct debuginfod debuginfod;
    struct string_table sought;      /* build ids, or paths for modules without one */
    VECTOR(struct module *) modules; /* for each of those; NULL if none was found */
};

struct error *namer_new(const char *const *folders, size_t count, struct warnings *warnings,
                        struct namer **namer)
{
    *namer = NULL;
    if (count == 0 && !debuginfod_is_set_up())
        return NULL;
    struct namer *made = xcalloc(1, sizeof *made);
    made->warnings = made->debuginfod.warnings = warnings;
    struct error *error = NULL;
    for (size_t i = 0; !error && i < count; i++)
        error = debug_folders_add(&made->folders, folders[i]);
    if (error)
        namer_free(made);
    else
        *namer = made;
    return error;
}

void namer_free(struct namer *namer)
{
    if (!namer)
        return;
    vector_each (module, &namer->modules) {
        if (*module)
            module_deinit(*module);
        free(*module);
    }
    vector_deinit(&namer->modules);
    string_table_deinit(&namer->sought);
    debuginfod_deinit(&namer->debuginfod);
    debug_folders_deinit(&namer->folders);
    free(namer);
}

/* Finding the files. */

/* Leaves `bytes` empty unless the text is hexadecimal. */
static void parse_build_id(struct str text, struct buffer *bytes)
{
    uint64_t byte;
    for (; text.size >= 2 && str_to_u64(str_take(text, 2), 16, &byte); text = str_drop(text, 2))
        buffer_append_byte(bytes, (char)byte);
    if (text.size)
        bytes->size = 0;
}

static bool holds_code(const struct image *image)
{
    return image_section_bytes(image, ".text").size > 0;
}

static struct module *open_module(struct image image, const struct debug_search *search)
{
    /* A debug file may keep the program's segment headers, though their bytes are gone. */
    if (!holds_code(&image))
        for (size_t i = 0; i < image.segment_count; i++)
            image.segments[i].p_filesz = 0;
    struct module *module = xmalloc(sizeof *module);
    module_init(module, image, search);
    return module;
}

static void warn_not_found(struct namer *namer, const struct profile_module *wanted,
                           struct str build_id, bool lacks_names)
{
    const char *misfit = debug_folders_find_misfit(&namer->folders, wanted->path, build_id);
    if (misfit && build_id.size)
        warnings_add(namer->warnings,
                     "refused %s: its build id is not that of the recorded %.*s, %.*s", misfit,
                     STR_ARG(wanted->path), STR_ARG(wanted->build_id));
    else if (misfit)
        warnings_add(namer->warnings,
                     "refused %s: the recorded %.*s has no build id to check it by; link it with "
                     "--build-id",
                     misfit, STR_ARG(wanted->path));
    else if (lacks_names && build_id.size && namer->folders.paths.count)
        warnings_add(namer->warnings, "found no debug file for %.*s, whose build id is %.*s",
                     STR_ARG(wanted->path), STR_ARG(wanted->build_id));
}

static struct module *find_module(struct namer *namer, const struct profile_module *wanted,
                                  bool lacks_names)
{
    uint32_t id = string_table_intern(&namer->sought,
                                      wanted->build_id.size ? wanted->build_id : wanted->path);
    if (id < namer->modules.count)
        return namer->modules.items[id];

    struct debug_search search = {.path = wanted->path,
                                  .debuginfod = &namer->debuginfod,
                                  .warnings = namer->warnings,
                                  .folders = &namer->folders};
    struct buffer build_id = {0};
    parse_build_id(wanted->build_id, &build_id);
    struct image image;
    struct module *module = NULL;
    if (debug_file_find_by_id(&search, buffer_str(&build_id), &image))
        module = open_module(image, &search);
    else
        warn_not_found(namer, wanted, buffer_str(&build_id), lacks_names);
    buffer_deinit(&build_id);
    vector_push(&namer->modules, module);
    return module;
}

/* Naming the locations. */

/* What is known of one of the profile's modules. */
struct recorded_module {
    bool has_offsets, has_lines, lacks_names;
    struct module *symbols; /* NULL to leave it as it is */
    uint64_t shift;         /* from the profile's offsets to the symbols' addresses */
};

struct naming {
    struct location_rewriter rewriter;
    const struct profile *profile;
    struct recorded_module *modules;
};

/* A debug file's segments have lost their offsets. There we take it that the mapping started with
 * the first page of code, as it does unless the program has remapped itself. */
static bool find_shift(const struct profile_module *recorded, const struct image *image,
                       uint64_t *shift)
{
    enum { PAGE = 4096 };
    *shift = 0;
    if (!recorded->has_file_offsets)
        return true;
    if (holds_code(image)) {
        struct mapping code = {
            .start = recorded->start, .end = recorded->limit, .offset = recorded->file_offset};
        uint64_t bias = 0;
        bool found = image_bias(image, &code, &bias);
        *shift = recorded->bias - bias;
        return found;
    }
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t first_page = segment->p_vaddr / PAGE * PAGE;
        uint64_t pages = (segment->p_vaddr + segment->p_memsz - first_page + PAGE - 1) / PAGE;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            pages * PAGE == recorded->limit - recorded->start) {
            *shift = first_page - recorded->file_offset;
            return true;
        }
    }
    return false;
}

static void rewrite(struct location_rewriter *rewriter, uint32_t id, struct profile *to,
                    location_chain *chain)
{
    const struct naming *naming = container_of(rewriter, struct naming, rewriter);
    const struct profile *from = naming->profile;
    const struct profile_location *old = &from->locations.items[id];
    const struct function *function = &from->functions.items[old->function];

    /* A location without an offset can still be given its function. */
    uint32_t module = old->offset ? old->module : function->module;
    uint64_t offset = old->offset ? old->offset : function->offset;
    const struct recorded_module *recorded = &naming->modules[module];
    if (!recorded->symbols || !offset || function->kind != CODE_NATIVE)
        return;
    uint64_t address = offset + recorded->shift;
    const struct location *found = module_locate(recorded->symbols, address, DETAIL_SOURCE);

    for (size_t i = found->frame_count; i-- > 0;) {
        struct source_frame source = found->frames[i];
        struct native_location native = {
            .name = source.function,
            .source = &source,
            .inlined = i + 1 < found->frame_count,
            .module = profile_copy_module(to, from, module),
            .offset = old->offset,
            .function_offset = module_function_origin(recorded->symbols, address),
        };
        /* A name that was recorded is an exported one, which chains from other hosts have too. */
        if (!native.inlined && (!source.function.size || !profile_is_unnamed(from, old->function)))
            native.name = function->name;
        source.line = old->offset ? source.line : 0;
        if (old->offset || !native.inlined)
            vector_push(chain, native_location_add(to, &native));
    }
}

/* Returns whether any module can be named. */
static bool find_modules(struct namer *namer, const struct profile *profile,
                         struct recorded_module *modules)
{
    vector_each (location, &profile->locations) {
        struct recorded_module *module = &modules[location->module];
        module->has_offsets |= location->offset != 0;
        module->has_lines |= location->line || location->inlined;
        module->lacks_names |= profile_is_unnamed(profile, location->function);
    }
    bool found_any = false;
    for (uint32_t id = NO_MODULE + 1; id < profile->modules.count; id++) {
        const struct profile_module *wanted = &profile->modules.items[id];
        struct recorded_module *module = &modules[id];
        /* Nobody expects to have a debug file for the vDSO. */
        bool is_missed = module->lacks_names && !str_starts_with(wanted->path, STR("["));
        if (module->has_offsets && !module->has_lines)
            module->symbols = find_module(namer, wanted, is_missed);
        if (module->symbols && !find_shift(wanted, &module->symbols->image, &module->shift)) {
            warnings_add(namer->warnings,
                         "the profile's mapping of %.*s doesn't fit its debug file; try the whole "
                         "unstripped file",
                         STR_ARG(wanted->path));
            module->symbols = NULL;
        }
        found_any |= module->symbols != NULL;
    }
    return found_any;
}

struct error *namer_apply(struct namer *namer, struct profile *profile)
{
    struct profile recorded = *profile;
    struct naming naming = {.rewriter = {rewrite}, .profile = &recorded};
    naming.modules = xcalloc(profile->modules.count, sizeof *naming.modules);
    struct error *error = NULL;
    if (find_modules(namer, &recorded, naming.modules)) {
        error = profile_rewrite(&recorded, &naming.rewriter, profile);
        profile_deinit(&recorded);
    }
    free(naming.modules);
    return error;
}

struct error *name_with_modules(const struct profile *profile, struct module *const *modules,
                                struct profile *named)
{
    struct naming naming = {.rewriter = {rewrite}, .profile = profile};
    naming.modules = xcalloc(profile->modules.count, sizeof *naming.modules);
    for (size_t i = 0; i < profile->modules.count; i++)
        naming.modules[i].symbols = modules[i];
    struct error *error = profile_rewrite(profile, &naming.rewriter, named);
    free(naming.modules);
    return error;
}
