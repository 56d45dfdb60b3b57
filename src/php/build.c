#include "php/build.h"

#include <errno.h>

#include "php/layout_check.h"

/* These two structs are read before any layout is known. PHP itself reads the start of a module's
 * entry to refuse a module of another version, so that part never changes. A hash table has begun
 * like this since PHP 7.0. */
struct table_head {
    uint64_t reference_count;
    uint32_t flags, mask;
    uint64_t buckets;
    uint32_t used;
};

struct module_head {
    uint16_t size;
    uint32_t api;
    uint8_t debug, thread_safe;
    uint64_t ini, dependencies, name, functions, hooks[5], version;
};

static void read_text(struct memory *memory, uint64_t address, char *text, size_t size)
{
    text[memory_read_some(memory, address, size - 1, text)] = '\0';
}

static bool read_core_module(struct memory *memory, uint64_t bucket, struct module_head *module)
{
    uint64_t address;
    char name[sizeof "Core" + 1];
    if (!memory_read(memory, bucket, sizeof address, &address) ||
        !memory_read(memory, address, sizeof *module, module))
        return false;
    read_text(memory, module->name, name, sizeof name);
    return strcmp(name, "Core") == 0;
}

static struct error *read_modules(struct memory *memory, uint64_t address,
                                  struct table_head *modules)
{
    /* A live process loses this memory only by exiting, or by running another program. */
    if (!memory_read(memory, address, sizeof *modules, modules))
        return error_coded(EAGAIN, "PHP's memory cannot be read");
    /* The first entry is certain to be whole once there is a second. */
    return modules->used < 2 ? error_coded(EAGAIN, "PHP is starting or ending") : NULL;
}

struct error *php_identify(struct memory *memory, uint64_t module_registry,
                           struct php_identity *identity)
{
    struct table_head modules;
    struct error *error = read_modules(memory, module_registry, &modules);
    if (error)
        return error;

    struct module_head core;
    if (!read_core_module(memory, modules.buckets, &core)) {
        uint64_t buckets = modules.buckets;
        error = read_modules(memory, module_registry, &modules);
        if (error)
            return error;
        return error_coded(modules.buckets == buckets ? 0 : EAGAIN,
                           "cannot tell which version of PHP this is; xhstack reads 7.4 and later");
    }
    *identity = (struct php_identity){
        .api = core.api, .debug = core.debug, .thread_safe = core.thread_safe};
    char *version = identity->version;
    read_text(memory, core.version, version, sizeof identity->version);
    version[strspn(version, "0123456789.")] = '\0';
    return NULL;
}

static const char *debug_note(bool debug)
{
    return debug ? ", debug build" : "";
}

static const char *thread_note(bool thread_safe)
{
    return thread_safe ? ", thread-safe" : "";
}

static struct error *refuse(const struct php_identity *php, const char *cause_and_way_out)
{
    return error_new("PHP %s%s(API %u%s%s) %s", php->version, *php->version ? " " : "", php->api,
                     debug_note(php->debug), thread_note(php->thread_safe), cause_and_way_out);
}

static struct error *refuse_other_layout(const struct php_identity *php, const char *path,
                                         const struct php_layout *layout)
{
    char *text =
        xasprintf("is not what the layout %s is for (API %u%s%s); make one from this "
                  "PHP's headers with `xhstack-php-layout PHP_CONFIG > FILE`",
                  path, layout->api, debug_note(layout->debug), thread_note(layout->thread_safe));
    struct error *error = refuse(php, text);
    free(text);
    return error;
}

/* The built-in layouts are x86-64's. Only sapi_globals differs, as it has a struct stat in it. */
static struct php_layout layout_for_arch(struct php_layout layout, const struct arch *arch)
{
    uint32_t shift = (uint32_t)(arch_x86_64.stat_size - arch->stat_size);
    layout.request_started -= shift;
    layout.request_time -= shift;
    return layout;
}

struct error *php_choose_layout(const struct arch *arch, const struct php_identity *identity,
                                const char *layout_path, struct php_layout *layout)
{
    enum { PHP_7_4_API = 20190902 };
    if (identity->api < PHP_7_4_API)
        return refuse(identity, "is too old: xhstack reads 7.4 and later");
    if (layout_path) {
        struct error *error = php_layout_load(layout_path, layout);
        if (error)
            return error;
        if (layout->api == identity->api && layout->debug == identity->debug &&
            layout->thread_safe == identity->thread_safe)
            return NULL;
    }
    /* Thread safety moves the globals, but changes nothing within the structs that are read. */
    const struct php_layout *row = php_layout_find(identity->api, identity->debug);
    if (row) {
        *layout = layout_for_arch(*row, arch);
        return NULL;
    }
    if (layout_path)
        return refuse_other_layout(identity, layout_path, layout);
    return refuse(identity, "has no built-in layout; make one from its headers with "
                            "`xhstack-php-layout PHP_CONFIG > FILE`, and pass --php-layout FILE");
}

static enum php_server find_server(struct memory *memory, uint64_t name_pointer)
{
    uint64_t address;
    char name[24] = "";
    if (memory_read(memory, name_pointer, sizeof address, &address))
        read_text(memory, address, name, sizeof name);
    if (strcmp(name, "fpm-fcgi") == 0 || strcmp(name, "cgi-fcgi") == 0)
        return SERVER_FASTCGI;
    if (strcmp(name, "apache2handler") == 0)
        return SERVER_APACHE;
    if (strcmp(name, "frankenphp") == 0)
        return SERVER_FRANKENPHP;
    if (strcmp(name, "embed") == 0)
        return SERVER_EMBEDDED;
    return strcmp(name, "cli-server") == 0 ? SERVER_BUILT_IN : SERVER_OTHER;
}

static bool find_globals(struct address_space *space, struct memory *memory,
                         struct php_build *build)
{
    if (build->thread_safe)
        return tsrm_init(&build->tsrm, space, memory);
    struct exported_symbol executor, request;
    if (!address_space_find_export(space, "executor_globals", &executor) ||
        !address_space_find_export(space, "sapi_globals", &request))
        return false;
    build->globals = (struct php_globals){.executor = executor.address, .sapi = request.address};
    return true;
}

/* Takes the fields for values out of a layout that they don't fit. Stacks can do without them. */
static struct error *check_values(struct address_space *space, struct memory *memory,
                                  struct php_layout *layout)
{
    const struct value_reader reader = {memory, layout};
    struct exported_symbol symbol;
    uint64_t exception = 0;
    if (address_space_find_export(space, "zend_ce_exception", &symbol) &&
        memory_read(memory, symbol.address, sizeof exception, &exception) && !exception)
        return error_coded(EAGAIN, "PHP is starting or ending");
    if (php_layout_has(layout, LAYOUT_VALUES) && !layout_fits_values(&reader, exception))
        php_layout_drop(layout, LAYOUT_VALUES);
    return NULL;
}

struct error *php_build_find(struct address_space *space, struct memory *memory,
                             const char *layout_path, struct php_build *build, bool *found)
{
    struct exported_symbol registry, server;
    *build = (struct php_build){.arch = address_space_arch(space)};
    *found = address_space_find_export(space, "execute_ex", &build->execute_ex) &&
             address_space_find_export(space, "module_registry", &registry);
    if (!*found)
        return NULL;

    struct php_identity identity = {0};
    struct error *error = php_identify(memory, registry.address, &identity);
    if (!error)
        error = php_choose_layout(build->arch, &identity, layout_path, &build->layout);
    if (error)
        return error;

    build->thread_safe = identity.thread_safe;
    if (!find_globals(space, memory, build) ||
        !address_space_find_export(space, "sapi_module", &server))
        return refuse(&identity, "does not export its globals; profile it from inside, with "
                                 "xhprof.so");
    build->server = find_server(memory, server.address + build->layout.sapi_name);
    return check_values(space, memory, &build->layout);
}
