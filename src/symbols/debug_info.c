#include "symbols/debug_info.h"

#include <dwarf.h>

#include "base/hash.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_sections.h"

/* Bounds the recursion that a damaged file could ask for. */
enum { DEEPEST_NESTING = 256 };

struct die_range {
    uint64_t start, end;
    Dwarf_Die die;
};

typedef VECTOR(struct die_range) die_ranges;

struct debug_info {
    struct dwarf_sections own, shared;
    struct image shared_file;
    bool units_listed;
    die_ranges units;
    struct id_map by_unit_offset;
    VECTOR(die_ranges) functions; /* of each unit that has been asked about */
};

struct debug_info *debug_info_new(struct image *image, const struct debug_search *search)
{
    struct str link = image_section_bytes(image, ".gnu_debugaltlink");
    struct dwarf_sections own;
    if (!dwarf_sections_init(&own, image))
        return NULL;
    struct debug_info *info = xcalloc(1, sizeof *info);
    info->own = own;
    if (debug_file_find_shared(search, link, &info->shared_file) &&
        dwarf_sections_init(&info->shared, &info->shared_file))
        dwarf_setalt(own.dwarf, info->shared.dwarf);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    vector_each (functions, &info->functions)
        vector_deinit(functions);
    vector_deinit(&info->functions);
    vector_deinit(&info->units);
    id_map_deinit(&info->by_unit_offset);
    dwarf_sections_deinit(&info->own);
    dwarf_sections_deinit(&info->shared);
    image_deinit(&info->shared_file);
    free(info);
}

Dwarf_CFI *debug_info_frames(struct debug_info *info)
{
    return dwarf_getcfi(info->own.dwarf);
}

/* From an address to its unit and its function. */

static void add_ranges(Dwarf_Die *die, die_ranges *ranges)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1) /* the linker leaves the code that it dropped at 0 or 1 */
            vector_push(ranges, (struct die_range){start, end, *die});
}

static bool find_range(const die_ranges *ranges, uint64_t address, Dwarf_Die *die)
{
    vector_each (range, ranges) {
        if (range->start <= address && address < range->end) {
            *die = range->die;
            return true;
        }
    }
    return false;
}

static bool find_unit(struct debug_info *info, uint64_t address, Dwarf_Die *unit)
{
    Dwarf_Aranges *index;
    Dwarf_Addr start;
    Dwarf_Off offset;
    if (dwarf_getaranges(info->own.dwarf, &index, NULL) == 0 &&
        dwarf_getarangeinfo(dwarf_getarange_addr(index, address), &start, NULL, &offset) == 0 &&
        start > 1 && dwarf_offdie(info->own.dwarf, offset, unit))
        return true;

    /* clang writes no .debug_aranges, so list the units' own ranges. */
    if (!info->units_listed)
        for (Dwarf_CU *next = NULL;
             dwarf_get_units(info->own.dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
            if (unit->addr)
                add_ranges(unit, &info->units);
    info->units_listed = true;
    return find_range(&info->units, address, unit);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block;
}

/* libdw's own search misses functions within namespaces, and starts afresh for every address. */
static void list_functions(Dwarf_Die *parent, int depth, die_ranges *functions)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram)
            add_ranges(&die, functions);
        if (may_hold_functions(tag) && depth < DEEPEST_NESTING)
            list_functions(&die, depth + 1, functions);
    }
}

static bool find_function(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function)
{
    uint32_t fresh = (uint32_t)info->functions.count;
    uint32_t id = id_map_intern(&info->by_unit_offset, dwarf_dieoffset(unit), fresh);
    if (id == fresh) {
        vector_push(&info->functions, (die_ranges){0});
        list_functions(unit, 0, vector_last(&info->functions));
    }
    return find_range(&info->functions.items[id], address, function);
}

/* The outermost call within `scope` that is inlined at `address`. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *call)
{
    Dwarf_Die die;
    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *call = die;
            return true;
        }
        /* A block's own ranges may be missing, or narrower than its children's. */
        if (tag == DW_TAG_lexical_block && depth < DEEPEST_NESTING &&
            find_inlined(&die, address, depth + 1, call))
            return true;
    }
    return false;
}

/* Names. */

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int step = 0; step < DEEPEST_NESTING; step++) {
        Dwarf_Die next;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
             !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &next))
            break;
        die = next;
    }
    return die;
}

/* Moves `scope` to its child that is, or holds, `die`: children are in order of address. */
static bool descend_towards(const Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die child;
    bool found = false;
    for (int end = dwarf_child(scope, &child); !end && child.addr <= die->addr;
         end = dwarf_siblingof(&child, &child)) {
        *scope = child;
        found = true;
    }
    return found;
}

/* GCC gives no mangled name to a C++ function that other files can't see. */
static struct str qualified_name(Dwarf_Die *function, const char *name, struct arena *arena)
{
    Dwarf_Die declaration = declaration_of(*function), scope;
    if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
        return str_of(name);
    int language = dwarf_srclang(&scope);
    if (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11)
        return str_of(name);

    struct str prefix = STR("");
    for (int depth = 0; depth < DEEPEST_NESTING && descend_towards(&declaration, &scope) &&
                        scope.addr != declaration.addr;
         depth++) {
        const char *part = string_of(&scope, DW_AT_name);
        if (!part && dwarf_tag(&scope) == DW_TAG_namespace)
            part = "(anonymous namespace)";
        if (part)
            prefix = arena_printf(arena, "%s%s::", prefix.data, part);
    }
    return arena_printf(arena, "%s%s", prefix.data, name);
}

static struct str function_name(Dwarf_Die *function, struct arena *arena)
{
    const char *mangled = string_of(function, DW_AT_linkage_name);
    if (!mangled)
        mangled = string_of(function, DW_AT_MIPS_linkage_name);
    /* In C, a linkage name is an internal alias such as glibc's __GI_ ones. */
    if (is_mangled(str_of(mangled)))
        return demangle(arena, str_of(mangled));
    const char *name = string_of(function, DW_AT_name);
    return name ? qualified_name(function, name, arena) : STR("");
}

/* Lines. */

static struct source_frame place_at(const char *file, uint64_t line)
{
    /* Line 0 marks code that belongs to no line. */
    return file && line ? (struct source_frame){.file = str_of(file), .line = (uint32_t)line}
                        : (struct source_frame){0};
}

static struct source_frame place_of_address(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    return place_at(dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

static struct source_frame place_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_frame){0};
    return place_at(dwarf_filesrc(files, file, NULL, NULL), line);
}

/* dwarf_decl_file takes file 0 for none, but in DWARF 5 it is clang's main source file. */
static struct source_frame place_of_declaration(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &file) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (file == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct source_frame){0};
    return place_at(dwarf_filesrc(files, file, NULL, NULL), line);
}

/* GCC gives a lambda's place only to the class that holds its operator(). */
static struct source_frame place_of_lambda(Dwarf_Die *function)
{
    Dwarf_Die declaration = declaration_of(*function), scope;
    if (!str_starts_with(str_of(string_of(function, DW_AT_name)), STR("operator()")) ||
        !dwarf_diecu(&declaration, &scope, NULL, NULL))
        return (struct source_frame){0};
    Dwarf_Die holder = scope;
    for (int depth = 0; depth < DEEPEST_NESTING && descend_towards(&declaration, &scope) &&
                        scope.addr != declaration.addr;
         depth++)
        holder = scope;
    return place_of_declaration(&holder);
}

static void add_declaration(Dwarf_Die *function, struct source_frame *frame)
{
    struct source_frame place = place_of_declaration(function);
    if (!place.line)
        place = place_of_lambda(function);
    frame->declared_file = place.file;
    frame->first_line = place.line;
}

/* Adds the function's frame, after those inlined into it. Where a call is inlined at `address`, the
 * function's file and line are those of that call. */
static void add_frames(Dwarf_Die *unit, Dwarf_Die *function, uint64_t address, int depth,
                       struct arena *arena, source_frames *frames)
{
    Dwarf_Die call;
    struct source_frame frame;
    if (depth < DEEPEST_NESTING && find_inlined(function, address, depth, &call)) {
        add_frames(unit, &call, address, depth + 1, arena, frames);
        frame = place_of_call(unit, &call);
    } else {
        frame = place_of_address(unit, address);
    }
    frame.function = function_name(function, arena);
    add_declaration(function, &frame);
    /* An inlined call has no name when the file that dwz made is missing. It is then left out,
     * since a line in an unknown function is of no use. */
    if (frame.function.size || depth == 0)
        vector_push(frames, frame);
}

void debug_info_locate(struct debug_info *info, uint64_t address, struct arena *arena,
                       source_frames *frames)
{
    Dwarf_Die unit, function;
    if (!find_unit(info, address, &unit))
        return;
    if (find_function(info, &unit, address, &function))
        add_frames(&unit, &function, address, 0, arena, frames);
    else
        vector_push(frames, place_of_address(&unit, address));
    struct str folder = str_of(string_of(&unit, DW_AT_comp_dir));
    vector_each (frame, frames)
        frame->build_folder = folder;
}
