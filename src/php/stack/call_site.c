#include "php/stack/call_site.h"

#include <strings.h>

enum { FARTHEST_SETUP = 256 }; /* instructions, between setting a call up and making it */

struct call_site {
    bool calls;
    struct str callee; /* a bare name; empty when not known */
};

void call_sites_deinit(struct call_sites *sites)
{
    vector_deinit(&sites->kept);
    id_map_deinit(&sites->kept_ids);
    *sites = (struct call_sites){0};
}

static bool makes_call(const struct php_layout *layout, uint8_t code)
{
    return code == layout->op_do_fcall || code == layout->op_do_fcall_by_name ||
           code == layout->op_do_icall || code == layout->op_do_ucall;
}

static bool sets_up_call_by_name(const struct php_layout *layout, uint8_t code)
{
    return code == layout->op_init_fcall || code == layout->op_init_fcall_by_name ||
           code == layout->op_init_ns_fcall_by_name || code == layout->op_init_method_call ||
           code == layout->op_init_static_method_call;
}

static bool sets_up_call(const struct php_layout *layout, uint8_t code)
{
    return sets_up_call_by_name(layout, code) || code == layout->op_new ||
           code == layout->op_init_dynamic_call || code == layout->op_init_user_call;
}

static struct str name_in_setup(struct function_table *functions, uint64_t op, uint8_t code)
{
    const struct php_layout *layout = functions->layout;
    struct read_cache *reads = functions->reads;
    if (code == layout->op_new)
        return STR("__construct");
    if (!sets_up_call_by_name(layout, code) ||
        read_u8(reads, op + layout->op_operand_type) != layout->op_operand_constant)
        return STR("");
    uint64_t value = op + (uint64_t)(int32_t)read_u32(reads, op + layout->op_operand);
    if (read_u8(reads, value + layout->value_type) != layout->value_type_string)
        return STR("");
    return function_table_read_bare_name(functions, read_u64(reads, value + layout->value_string));
}

/* Calls nest like brackets: `f(g())` sets up f, sets up g, calls g, calls f. */
static struct call_site read_site(struct function_table *functions,
                                  const struct php_function *caller, uint64_t op)
{
    const struct php_layout *layout = functions->layout;
    if (!makes_call(layout, read_u8(functions->reads, op + layout->op_code)))
        return (struct call_site){.calls = false};
    unsigned depth = 1;
    for (unsigned step = 0; step < FARTHEST_SETUP && op > caller->ops; step++) {
        op -= layout->op_size;
        uint8_t code = read_u8(functions->reads, op + layout->op_code);
        if (makes_call(layout, code))
            depth++;
        else if (sets_up_call(layout, code) && --depth == 0)
            return (struct call_site){true, name_in_setup(functions, op, code)};
    }
    return (struct call_site){.calls = true};
}

static struct call_site find_site(struct call_sites *sites, struct function_table *functions,
                                  const struct php_function *caller, uint64_t op)
{
    uint32_t id = caller->stable_address ? id_map_get(&sites->kept_ids, op) : NO_ID;
    if (id != NO_ID)
        return sites->kept.items[id];
    functions->reads->failed = false;
    struct call_site site = read_site(functions, caller, op);
    if (functions->reads->failed)
        return (struct call_site){.calls = false};
    if (caller->stable_address) {
        id_map_set(&sites->kept_ids, op, (uint32_t)sites->kept.count);
        vector_push(&sites->kept, site);
    }
    return site;
}

static bool same_name(struct str a, struct str b)
{
    return a.size == b.size && strncasecmp(a.data, b.data, a.size) == 0;
}

enum call_verdict call_sites_judge(struct call_sites *sites, struct function_table *functions,
                                   const struct php_function *caller, uint64_t op,
                                   const struct php_function *callee)
{
    struct call_site site = find_site(sites, functions, caller, op);
    if (!site.calls)
        return CALL_IMPOSSIBLE;
    if (!site.callee.size || callee->kind == FUNCTION_HIDDEN)
        return CALL_POSSIBLE;
    if (same_name(site.callee, callee->bare_name))
        return CALL_NAMED;
    bool catches_all = same_name(callee->bare_name, STR("__call")) ||
                       same_name(callee->bare_name, STR("__callStatic"));
    return catches_all ? CALL_POSSIBLE : CALL_IMPOSSIBLE;
}
