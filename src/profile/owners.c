#include "profile/owners.h"

#include "base/buffer.h"
#include "profile/package.h"

/* What is learnt of the whole profile before any function is given an owner. */
struct survey {
    const struct profile *profile;
    struct package_clues clues;
    bool has_php, has_places;
    struct buffer name;
};

struct owner {
    struct str name;
    enum owner_role role;
    bool is_known; /* false for a name that stands for whatever is left over */
};

const char *grouping_name(enum grouping grouping)
{
    static const char *const names[] = {"function", "file", "module", "package"};
    return names[grouping];
}

static struct owner left_over(const char *name, enum owner_role role)
{
    return (struct owner){str_of(name), role, false};
}

static struct str module_name(const struct survey *survey, const struct function *function)
{
    return str_basename(survey->profile->modules.items[function->module].path);
}

/* Beside PHP's frames, native ones are the interpreter and what its builtins call. */
static enum owner_role role_by_kind(const struct survey *survey, const struct function *function)
{
    bool is_native = function->kind == CODE_NATIVE || function->kind == CODE_KERNEL;
    return is_native && survey->has_php ? OWNER_HELPER : OWNER_LIBRARY;
}

static struct owner find_module(const struct survey *survey, const struct function *function)
{
    if (module_name(survey, function).size)
        return (struct owner){module_name(survey, function), OWNER_LIBRARY, true};
    if (function->kind == CODE_PHP)
        return left_over("[PHP]", OWNER_LIBRARY);
    return left_over(function->kind == CODE_KERNEL ? "[kernel]" : "[module unknown]",
                     OWNER_LIBRARY);
}

static struct owner find_file(struct survey *survey, const struct function *function)
{
    enum owner_role role = role_by_kind(survey, function);
    struct str file = function->file.size ? function->file : file_in_name(function->name);
    if (file.size)
        return (struct owner){file, role, true};
    if (function->kind == CODE_PHP && survey->has_places)
        return left_over("[builtins]", OWNER_HELPER);
    if (function->module == NO_MODULE)
        return left_over("[file unknown]", role);
    survey->name.size = 0;
    buffer_printf(&survey->name, "[file unknown, in %.*s]", STR_ARG(module_name(survey, function)));
    return left_over(buffer_c_string(&survey->name), role);
}

/* A C++ namespace or a Rust crate, or else the module. */
static struct owner find_native_package(const struct survey *survey,
                                        const struct function *function)
{
    struct owner owner = find_module(survey, function);
    struct str top, rest;
    if (!survey->has_php && str_cut(function->name, STR("::"), &top, &rest) && top.size &&
        !str_contains(top, STR("<")) && !str_contains(top, STR("(")))
        owner = (struct owner){top, OWNER_LIBRARY, true};
    else
        owner.is_known = false; /* it tells no more than the modules do */
    owner.role = role_by_kind(survey, function);
    return owner;
}

static struct owner find_package(const struct survey *survey, const struct function *function)
{
    if (function->kind == CODE_NATIVE || function->kind == CODE_KERNEL)
        return find_native_package(survey, function);
    if (function->kind == CODE_PHP && survey->has_places && !function->file.size &&
        !file_in_name(function->name).size)
        return left_over("[builtins]", OWNER_HELPER);
    struct package package = package_of(&survey->clues, function->name, function->file);
    if (package.role)
        return (struct owner){package.name,
                              package.role == PACKAGE_PLUGIN ? OWNER_PLUGIN : OWNER_LIBRARY, true};
    return function->file.size ? left_over("[application]", OWNER_LIBRARY)
                               : left_over("[package unknown]", OWNER_HELPER);
}

static struct owner find_owner(struct survey *survey, const struct function *function,
                               enum grouping grouping)
{
    bool is_mark = function->kind == CODE_UNKNOWN && function->module == NO_MODULE &&
                   str_starts_with(function->name, STR("["));
    if (is_mark)
        return (struct owner){function->name, OWNER_LIBRARY, false};
    if (grouping == BY_FILE)
        return find_file(survey, function);
    return grouping == BY_MODULE ? find_module(survey, function) : find_package(survey, function);
}

void owners_init(struct owners *owners, const struct profile *profile, enum grouping grouping)
{
    struct survey survey = {.profile = profile};
    vector_each (function, &profile->functions) {
        package_clues_add(&survey.clues, function->name, function->file);
        survey.has_php |= function->kind == CODE_PHP;
        survey.has_places |= function->file.size || function->module != NO_MODULE;
    }
    *owners = (struct owners){
        .of_function = xcalloc(profile->functions.count, sizeof *owners->of_function),
        .by_names_alone = !survey.has_places,
    };
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct owner owner = find_owner(&survey, &profile->functions.items[i], grouping);
        uint32_t id = owners->of_function[i] = string_table_intern(&owners->names, owner.name);
        if (id == owners->roles.count)
            vector_push(&owners->roles, owner.role);
        else if (owners->roles.items[id] < owner.role)
            owners->roles.items[id] = owner.role;
        owners->any_known |= owner.is_known;
    }
    buffer_deinit(&survey.name);
    package_clues_deinit(&survey.clues);
}

void owners_deinit(struct owners *owners)
{
    string_table_deinit(&owners->names);
    vector_deinit(&owners->roles);
    free(owners->of_function);
}

static bool is_charged_to_caller(enum owner_role role, enum owner_role caller, enum charge charge)
{
    if (role == OWNER_HELPER)
        return charge != CHARGE_NONE;
    return charge == CHARGE_HELPERS && role == OWNER_LIBRARY && caller == OWNER_PLUGIN;
}

uint32_t *owners_charge(const struct owners *owners, const struct profile *tree, enum charge charge)
{
    const enum owner_role *roles = owners->roles.items;
    uint32_t *charged = xcalloc(tree->nodes.count, sizeof *charged);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        charged[i] = owners->of_function[node.function];
        if (node.parent != NO_ID &&
            is_charged_to_caller(roles[charged[i]], roles[charged[node.parent]], charge))
            charged[i] = charged[node.parent];
    }
    return charged;
}
