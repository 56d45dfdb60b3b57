#include "symbols/debug_info.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_units.h"

struct debug_info {
    struct dwarf_units units;
    struct image shared_file;
};

struct debug_info *debug_info_new(struct image *image, const struct debug_search *search,
                                  struct budget *budget)
{
    struct str link = image_section_bytes(image, ".gnu_debugaltlink");
    struct dwarf_sections own;
    if (!dwarf_sections_init(&own, image, budget))
        return NULL;
    struct debug_info *info = xcalloc(1, sizeof *info);
    info->units = (struct dwarf_units){.budget = budget, .own = own};
    if (debug_file_find_shared(search, link, &info->shared_file) &&
        dwarf_sections_init(&info->units.shared, &info->shared_file, budget))
        dwarf_setalt(own.dwarf, info->units.shared.dwarf);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    dwarf_units_deinit(&info->units);
    image_deinit(&info->shared_file);
    free(info);
}

const struct dwarf_sections *debug_info_sections(const struct debug_info *info)
{
    return &info->units.own;
}

/* Names. */

static struct str string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text ? (struct str){text, strnlen(text, LONGEST_NAME)} : STR("");
}

static bool is_call_operator(Dwarf_Die *function)
{
    return str_starts_with(string_of(function, DW_AT_name), STR("operator()"));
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

/* `member` is the entry within the scope that the name goes on with. A lambda's class has neither a
 * name nor the number that its symbols have, so it is called by its place. */
static void append_scope(struct buffer *name, Dwarf_Die *scope, Dwarf_Die *member)
{
    struct str part = string_of(scope, DW_AT_name);
    int tag = dwarf_tag(scope), line, column = 0;
    if (part.size) {
        buffer_printf(name, "%.*s::", STR_ARG(part));
    } else if (tag == DW_TAG_namespace) {
        buffer_append(name, STR("(anonymous namespace)::"));
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
        buffer_append(name, is_call_operator(member) ? STR("{lambda") : STR("{unnamed type"));
        if (dwarf_decl_line(scope, &line) == 0)
            buffer_printf(name, "@%d", line);
        if (dwarf_decl_column(scope, &column) == 0)
            buffer_printf(name, ":%d", column);
        buffer_append(name, STR("}::"));
    }
}

/* GCC gives no mangled name to a C++ function that other files can't see. */
static struct str qualified_name(struct dwarf_units *units, Dwarf_Die *function, struct str name,
                                 struct arena *arena)
{
    Dwarf_Die declaration = declaration_of(*function), unit, scopes[DEEPEST_NESTING];
    if (!dwarf_diecu(&declaration, &unit, NULL, NULL))
        return name;
    int language = dwarf_srclang(&unit);
    if (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11)
        return name;

    struct buffer whole = {0};
    size_t count = dwarf_units_scopes(units, &declaration, scopes);
    for (size_t i = 0; i < count && whole.size < LONGEST_NAME; i++)
        append_scope(&whole, &scopes[i], i + 1 < count ? &scopes[i + 1] : function);
    buffer_append(&whole, name);
    name = arena_str(arena, buffer_str(&whole));
    buffer_deinit(&whole);
    return name;
}

static struct str function_name(struct dwarf_units *units, Dwarf_Die *function, struct arena *arena)
{
    struct str mangled = string_of(function, DW_AT_linkage_name);
    if (!mangled.size)
        mangled = string_of(function, DW_AT_MIPS_linkage_name);
    /* In C, a linkage name is an internal alias such as glibc's __GI_ ones. */
    if (is_mangled(mangled))
        return demangle(arena, mangled);
    struct str name = string_of(function, DW_AT_name);
    return name.size ? qualified_name(units, function, name, arena) : name;
}

/* Lines. */

static struct source_frame place_at(struct str file, uint64_t line)
{
    /* Line 0 marks code that belongs to no line. */
    return file.size && line ? (struct source_frame){.file = file, .line = (uint32_t)line}
                             : (struct source_frame){0};
}

/* `die` is any entry in the unit. */
static struct source_frame place_of_address(struct dwarf_units *units, Dwarf_Die *die,
                                            uint64_t address)
{
    uint32_t line;
    struct str file = dwarf_units_line(units, die->cu, address, &line);
    return place_at(file, line);
}

/* The place that two of an entry's attributes give. */
static struct source_frame place_in(struct dwarf_units *units, Dwarf_Die *die,
                                    unsigned file_attribute, unsigned line_attribute)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &file) != 0)
        return (struct source_frame){0};
    return place_at(dwarf_units_file(units, attribute.cu, file), line);
}

static struct source_frame place_of_declaration(struct dwarf_units *units, Dwarf_Die *function)
{
    struct source_frame place = place_in(units, function, DW_AT_decl_file, DW_AT_decl_line);
    if (place.line || !is_call_operator(function))
        return place;
    /* GCC gives a lambda's place only to the class that holds its operator(). */
    Dwarf_Die declaration = declaration_of(*function), scopes[DEEPEST_NESTING];
    size_t count = dwarf_units_scopes(units, &declaration, scopes);
    return count ? place_in(units, &scopes[count - 1], DW_AT_decl_file, DW_AT_decl_line) : place;
}

/* Adds the function's frame, after those inlined into it. Where a call is inlined at `address`, the
 * function's file and line are those of that call. */
static void add_frames(struct dwarf_units *units, Dwarf_Die *function, uint64_t address,
                       struct arena *arena, source_frames *frames)
{
    Dwarf_Die calls[DEEPEST_NESTING];
    size_t count = 1;
    calls[0] = *function;
    while (count < DEEPEST_NESTING &&
           dwarf_units_inlined(units, &calls[count - 1], address, &calls[count]))
        count++;

    for (size_t i = count; i-- > 0 && budget_lasts(units->budget);) {
        struct source_frame frame =
            i + 1 == count ? place_of_address(units, function, address)
                           : place_in(units, &calls[i + 1], DW_AT_call_file, DW_AT_call_line);
        struct source_frame declaration = place_of_declaration(units, &calls[i]);
        frame.function = function_name(units, &calls[i], arena);
        frame.declared_file = declaration.file;
        frame.first_line = declaration.line;
        budget_take(units->budget, sizeof frame + frame.function.size);
        /* An inlined call has no name when the file that dwz made is missing. It is then left out,
         * since a line in an unknown function is of no use. */
        if (frame.function.size || i == 0)
            vector_push(frames, frame);
    }
}

void debug_info_locate(struct debug_info *info, uint64_t address, uint64_t function_start,
                       struct arena *arena, source_frames *frames)
{
    struct dwarf_units *units = &info->units;
    Dwarf_Die unit, function;
    if (!dwarf_units_find(units, address, &unit))
        return;
    if (dwarf_units_function(units, &unit, address, function_start, &function))
        add_frames(units, &function, address, arena, frames);
    else
        vector_push(frames, place_of_address(units, &unit, address));
    /* A search that was cut short may have missed an inlined call. */
    if (units->budget->is_spent)
        frames->count = 0;
    struct str folder = string_of(&unit, DW_AT_comp_dir);
    vector_each (frame, frames)
        frame->build_folder = folder;
}
