#include "symbols/address_space.h"

#include "symbols/code.h"
#include "symbols/module_cache.h"
#include "symbols/perf_map.h"

/* An executable mapping. */
struct region {
    struct mapping mapping; /* its path is empty unless a file, or the vDSO, is behind it */
    uint64_t header;        /* as in `struct mapped_file` */
    bool opened;
    enum file_status status;
    struct code code;
};

typedef VECTOR(struct region) regions;

struct address_space {
    struct module_cache *cache;
    const struct arch *arch;
    pid_t tid;
    struct memory *memory;
    regions regions;                 /* in order of address */
    size_t last_found;               /* a frame's caller is mostly in the same region */
    VECTOR(struct module *) modules; /* also unloaded ones, whose locations are still in use */
    bool runs_go, knows_jit;
    struct jit jit;
    struct string_table paths;
    struct perf_map perf_map;
    struct string_table other_keys; /* of the locations that belong to no module */
    VECTOR(const struct location *) other_locations;
    struct arena arena;
};

struct address_space *address_space_new(struct module_cache *cache, const struct arch *arch,
                                        pid_t tid, struct memory *memory)
{
    struct address_space *space = xmalloc(sizeof *space);
    *space = (struct address_space){.cache = cache, .arch = arch, .tid = tid, .memory = memory};
    space->perf_map.warnings = module_cache_warnings(cache);
    return space;
}

void address_space_free(struct address_space *space)
{
    if (!space)
        return;
    vector_each (module, &space->modules)
        module_cache_release(space->cache, *module);
    vector_deinit(&space->modules);
    vector_deinit(&space->regions);
    vector_deinit(&space->other_locations);
    string_table_deinit(&space->other_keys);
    string_table_deinit(&space->paths);
    perf_map_deinit(&space->perf_map);
    arena_deinit(&space->arena);
    free(space);
}

const struct arch *address_space_arch(const struct address_space *space)
{
    return space->arch;
}

/* The regions. */

static struct region *find_region(struct address_space *space, uint64_t address)
{
    size_t low = 0, high = space->regions.count;
    for (size_t middle = space->last_found; middle < high; middle = low + (high - low) / 2) {
        struct region *region = &space->regions.items[middle];
        if (address < region->mapping.start) {
            high = middle;
        } else if (address >= region->mapping.end) {
            low = middle + 1;
        } else {
            space->last_found = middle;
            return region;
        }
    }
    return NULL;
}

/* Anonymous memory has a file's name in the maps if it is shared or in huge pages. */
static bool has_file(const struct mapping *mapping)
{
    struct str path = mapping->path;
    if (str_starts_with(path, STR("[")))
        return str_equal(path, STR("[vdso]"));
    return path.size && !str_equal(path, STR("/dev/zero")) &&
           !str_equal(path, STR("/anon_hugepage")) && !str_starts_with(path, STR("/SYSV"));
}

static bool same_file(const struct mapping *a, const struct mapping *b)
{
    return a->inode == b->inode && a->device == b->device && str_equal(a->path, b->path);
}

/* The address at which the file's first byte is mapped, or 0. A file's segments are mapped side by
 * side, though perhaps with anonymous gaps. */
static uint64_t header_of(const struct maps *maps, const struct mapping *code)
{
    for (size_t i = (size_t)(code - maps->mappings.items) + 1; i-- > 0;) {
        const struct mapping *mapping = &maps->mappings.items[i];
        if (has_file(mapping) && !same_file(mapping, code))
            break;
        if (has_file(mapping) && mapping->offset == 0)
            return mapping->start;
    }
    return 0;
}

/* Some interpreters and databases move their own code into anonymous huge pages, for speed.
 * Those pages fill a hole in the file's mappings exactly. */
static bool replaces_file(const struct maps *maps, const struct mapping *hole)
{
    if (hole == maps->mappings.items || hole == vector_last(&maps->mappings))
        return false;
    const struct mapping *before = hole - 1, *after = hole + 1;
    return has_file(before) && same_file(before, after) && before->end == hole->start &&
           hole->end == after->start &&
           after->offset - before->offset == after->start - before->start;
}

static struct region region_of(const struct maps *maps, const struct mapping *mapping)
{
    const struct mapping *file = mapping;
    if (!has_file(mapping) && replaces_file(maps, mapping))
        file--;
    if (!has_file(file))
        return (struct region){.mapping = {.start = mapping->start, .end = mapping->end},
                               .code.generated = true,
                               .code.shared = str_starts_with(mapping->path, STR("/"))};
    struct region region = {.mapping = *file, .header = header_of(maps, file)};
    region.mapping.offset += mapping->start - file->start;
    region.mapping.start = mapping->start;
    region.mapping.end = mapping->end;
    return region;
}

static bool same_mapping(const struct mapping *a, const struct mapping *b)
{
    return a->start == b->start && a->end == b->end && a->offset == b->offset && same_file(a, b);
}

bool address_space_update(struct address_space *space, pid_t tid, const struct maps *maps)
{
    regions fresh = {0};
    size_t unchanged = 0;
    vector_each (mapping, &maps->mappings) {
        if (!mapping->executable)
            continue;
        struct region region = region_of(maps, mapping);
        const struct region *old = find_region(space, mapping->start);
        if (old && same_mapping(&old->mapping, &region.mapping)) {
            region = *old;
            unchanged++;
        } else {
            region.mapping.path = string_table_keep(&space->paths, region.mapping.path);
        }
        vector_push(&fresh, region);
    }
    bool changed = unchanged != fresh.count || unchanged != space->regions.count;
    vector_deinit(&space->regions);
    space->regions = fresh;
    space->last_found = 0;
    space->knows_jit &= !changed || space->jit.kind != JIT_UNKNOWN;
    space->tid = tid;
    return changed;
}

/* Their modules. */

static void hold_once(struct address_space *space, struct module *module)
{
    vector_each (held, &space->modules) {
        if (*held == module) {
            module_cache_release(space->cache, module);
            return;
        }
    }
    vector_push(&space->modules, module);
}

static void open_region(struct address_space *space, struct region *region)
{
    struct mapped_file file = {&region->mapping, region->header, space->tid, space->memory};
    struct module *module;
    region->status = module_cache_acquire(space->cache, &file, &module);
    if (!module)
        return;
    hold_once(space, module);
    space->runs_go |= module->is_go;
    if (module->image.arch == space->arch &&
        image_bias(&module->image, &region->mapping, &region->code.bias))
        region->code.module = module;
    region->code.is_node = jit_is_node(module);
}

static struct module *module_of(struct address_space *space, struct region *region)
{
    if (!region)
        return NULL;
    if (!region->opened && region->mapping.path.size)
        open_region(space, region);
    region->opened = true;
    /* A debug file is searched for through a live thread, and the last one may have exited. */
    if (region->code.module)
        region->code.module->search.tid = space->tid;
    return region->code.module;
}

bool address_space_runs_go(struct address_space *space)
{
    /* The kernel puts the executable below the libraries. */
    if (space->regions.count)
        module_of(space, space->regions.items);
    return space->runs_go;
}

enum file_status address_space_open_file(struct address_space *space, uint64_t address)
{
    struct region *region = find_region(space, address);
    module_of(space, region);
    return region ? region->status : FILE_MISSING;
}

struct str address_space_file_bytes(const struct address_space *space, uint64_t address)
{
    vector_each (region, &space->regions) {
        if (!region->code.module)
            continue;
        struct str bytes =
            image_constant_at(&region->code.module->image, address - region->code.bias);
        if (bytes.size)
            return bytes;
    }
    return STR("");
}

static bool find_export(struct module *module, struct str name, struct symbol *symbol)
{
    return symbol_table_find(&module->exports, name, symbol);
}

/* What a library would export is, in a static program, only in the full table. Every process is
 * asked, so no debug file is looked for. */
static bool find_linked_in(struct module *module, struct str name, struct symbol *symbol)
{
    const struct image *image = &module->image;
    GElf_Ehdr header;
    bool is_program = (gelf_getehdr(image->elf, &header) && header.e_type == ET_EXEC) ||
                      (image_dynamic(image, DT_FLAGS_1) & DF_1_PIE);
    return is_program && image_section_bytes(image, ".symtab").size &&
           module_find_symbol(module, name, symbol);
}

static bool find_in_modules(struct address_space *space,
                            bool (*find)(struct module *, struct str, struct symbol *),
                            const char *name, struct exported_symbol *symbol)
{
    /* The kernel puts the executable below the libraries. */
    vector_each (region, &space->regions) {
        struct module *module = module_of(space, region);
        struct symbol found;
        if (module && find(module, str_of(name), &found)) {
            *symbol = (struct exported_symbol){found.address + region->code.bias, found.size,
                                               region->mapping.path};
            return true;
        }
    }
    return false;
}

bool address_space_find_export(struct address_space *space, const char *name,
                               struct exported_symbol *symbol)
{
    return find_in_modules(space, find_export, name, symbol) ||
           find_in_modules(space, find_linked_in, name, symbol);
}

bool address_space_mapping(struct address_space *space, uint64_t address, struct mapping *mapping,
                           uint64_t *bias)
{
    const struct region *region = find_region(space, address);
    if (!region || !region->code.module)
        return false;
    *mapping = region->mapping;
    *bias = region->code.bias;
    return true;
}

/* For the unwinder. */

const struct code *address_space_code(struct address_space *space, uint64_t address)
{
    struct region *region = find_region(space, address);
    module_of(space, region);
    return region ? &region->code : NULL;
}

bool address_space_has_shared_code(const struct address_space *space)
{
    vector_each (region, &space->regions)
        if (region->code.shared)
            return true;
    return false;
}

size_t address_space_read_code(struct address_space *space, uint64_t address, size_t size,
                               void *bytes)
{
    const struct code *code = address_space_code(space, address);
    if (!code || !code->module)
        return code ? memory_read_some(space->memory, address, size, bytes) : 0;
    struct str found = str_take(image_at(&code->module->image, address - code->bias), size);
    memcpy(bytes, found.data, found.size);
    return found.size;
}

struct code_window address_space_code_window(struct address_space *space, uint64_t address)
{
    struct code_window code = {0};
    struct region *region = find_region(space, address);
    if (module_of(space, region))
        return module_code(region->code.module, address - region->code.bias);
    if (region) {
        uint64_t room = address - region->mapping.start;
        size_t missing = room < CODE_REACH ? CODE_REACH - room : 0;
        memory_read_some(space->memory, address - CODE_REACH + missing, sizeof code.bytes - missing,
                         code.bytes + missing);
    }
    return code;
}

static struct perf_map_entry listed_function(struct address_space *space, uint64_t address)
{
    const struct perf_map_entry *entry =
        space->tid ? perf_map_find(&space->perf_map, space->tid, address) : NULL;
    return entry ? *entry : (struct perf_map_entry){0};
}

/* Node's map also lists its builtins, for which a stripped file has no symbols. V8 may run a second
 * mapping of them, near its JIT code, and the map has only one of the two. */
static struct perf_map_entry listed_builtin(struct address_space *space, const struct mapping *own,
                                            uint64_t address)
{
    uint64_t offset = address - own->start + own->offset;
    vector_each (region, &space->regions) {
        const struct mapping *other = &region->mapping;
        if (!same_file(other, own) || offset - other->offset >= other->end - other->start)
            continue;
        uint64_t twin = other->start + offset - other->offset;
        struct perf_map_entry entry = listed_function(space, twin);
        if (entry.size) {
            entry.start += address - twin;
            return entry;
        }
    }
    return (struct perf_map_entry){0};
}

/* All zeroes if the perf map has none there. */
static struct perf_map_entry generated_function(struct address_space *space,
                                                const struct region *region, uint64_t address)
{
    if (region && region->code.is_node)
        return listed_builtin(space, &region->mapping, address);
    return region && !region->code.module ? listed_function(space, address)
                                          : (struct perf_map_entry){0};
}

uint64_t address_space_function_start(struct address_space *space, uint64_t address)
{
    struct region *region = find_region(space, address);
    struct module *module = module_of(space, region);
    struct symbol symbol;
    if (module && module_symbol(module, address - region->code.bias, &symbol))
        return symbol.address + region->code.bias;
    return generated_function(space, region, address).start;
}

struct str address_space_generated_name(struct address_space *space, uint64_t address)
{
    struct perf_map_entry entry = generated_function(space, find_region(space, address), address);
    return entry.size ? entry.name : STR("");
}

struct jit address_space_jit(struct address_space *space)
{
    if (!space->knows_jit)
        space->jit = jit_identify(space, space->memory);
    space->knows_jit = true;
    return space->jit;
}

void address_space_advise(struct address_space *space, uint64_t address, enum jit_lack lack)
{
    /* Shared code is PHP's, whose own frames say more than a perf map would. */
    const struct code *code = address_space_code(space, address);
    if (!code || !(code->generated || code->is_node) || code->shared || !space->tid)
        return;
    struct jit jit = address_space_jit(space);
    struct warnings *warnings = module_cache_warnings(space->cache);
    if (lack == JIT_LACKS_NAME && module_cache_first_advice(space->cache, 1 + jit.kind))
        jit_advise_on_names(jit, space->tid, space->perf_map.inode, warnings);
    if (lack == JIT_LACKS_CALLER && jit.omits_frame_pointers &&
        module_cache_first_advice(space->cache, 0))
        jit_advise_on_frames(space->tid, warnings);
}

/* Names. */

/* A location outside any module. The address space keeps one copy of each string, so a string's
 * address can serve as its key. */
static const struct location *other_location(struct address_space *space, struct str module,
                                             uint64_t offset, struct str function, bool generated)
{
    const uint64_t key[] = {(uintptr_t)module.data, offset, (uintptr_t)function.data, generated};
    uint32_t id = string_table_intern(&space->other_keys, (struct str){(char *)key, sizeof key});
    if (id == space->other_locations.count) {
        struct source_frame frame = {.function = function};
        struct location location = {.module = module,
                                    .function_offset = offset,
                                    .frames = arena_copy(&space->arena, &frame, sizeof frame),
                                    .frame_count = 1,
                                    .generated = generated};
        vector_push(&space->other_locations, arena_copy(&space->arena, &location, sizeof location));
    }
    return space->other_locations.items[id];
}

const struct location *address_space_locate(struct address_space *space, uint64_t address,
                                            enum detail detail)
{
    struct region *region = find_region(space, address);
    struct module *module = module_of(space, region);
    const struct location *location =
        module ? module_locate(module, address - region->code.bias, detail) : NULL;
    if (location && location->frames[location->frame_count - 1].function.size)
        return location;

    const struct str none = {0};
    struct perf_map_entry entry = generated_function(space, region, address);
    if (entry.size)
        return other_location(space, none, entry.start, entry.name, true);
    if (location)
        return location;
    if (region && region->mapping.path.size)
        return other_location(space, region->mapping.path,
                              address - region->mapping.start + region->mapping.offset, none,
                              false);
    return other_location(space, none, 0, none, region != NULL);
}
