#include "php/stack/function.h"

enum {
    LONGEST_STRING = 16 * 1024,
    USUAL_STRING = 128, /* with its header */
    MOST_OPS = 1 << 26,
    MOST_STRINGS = 1 << 17,
};

void function_table_deinit(struct function_table *table)
{
    vector_deinit(&table->kept);
    id_map_deinit(&table->kept_ids);
    string_table_deinit(&table->strings);
    buffer_deinit(&table->text);
    *table = (struct function_table){.layout = table->layout, .reads = table->reads};
}

void function_table_forget(struct function_table *table)
{
    table->kept.count = 0;
    id_map_deinit(&table->kept_ids);
    table->kept_ids = (struct id_map){0};
}

bool function_table_is_full(const struct function_table *table)
{
    return table->strings.strings.count > MOST_STRINGS;
}

const struct php_function *function_table_find(const struct function_table *table, uint64_t address)
{
    uint32_t id = id_map_get(&table->kept_ids, address);
    return id == NO_ID ? NULL : &table->kept.items[id];
}

void function_table_keep(struct function_table *table, uint64_t address,
                         const struct php_function *function)
{
    id_map_set(&table->kept_ids, address, (uint32_t)table->kept.count);
    vector_push(&table->kept, *function);
}

static void prefetch_string(struct read_cache *reads, uint64_t pointer)
{
    uint64_t string = read_u64(reads, pointer);
    if (string)
        read_cache_prefetch(reads, string, USUAL_STRING);
}

void function_table_prefetch(struct function_table *table, const uint64_t *addresses, size_t count)
{
    const struct php_layout *layout = table->layout;
    struct read_cache *reads = table->reads;
    for (size_t i = 0; i < count; i++)
        read_cache_prefetch(reads, addresses[i], layout->function_size);
    for (size_t i = 0; i < count; i++) {
        uint64_t class = read_u64(reads, addresses[i] + layout->function_class);
        if (class)
            read_cache_prefetch(reads, class + layout->class_name, sizeof(uint64_t));
        prefetch_string(reads, addresses[i] + layout->function_name);
        if (read_u8(reads, addresses[i] + layout->function_type) != layout->function_type_builtin)
            prefetch_string(reads, addresses[i] + layout->function_file);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t class = read_u64(reads, addresses[i] + layout->function_class);
        if (class)
            prefetch_string(reads, class + layout->class_name);
    }
}

/* Appends a zend_string to `table->text`, up to its first NUL. An anonymous class has a NUL within
 * its name, and what follows only serves to make the name unique. */
static bool append_string(struct function_table *table, uint64_t address)
{
    uint64_t length = read_u64(table->reads, address + table->layout->string_length);
    if (length == 0 || length > LONGEST_STRING)
        return false;
    size_t start = table->text.size;
    read_append(table->reads, address + table->layout->string_bytes, length + 1, &table->text);
    const char *text = table->text.data + start;
    bool whole = text[0] != '\0' && text[length] == '\0';
    table->text.size = start + strnlen(text, length);
    return whole;
}

static struct str take_text(struct function_table *table)
{
    struct str text = string_table_keep(&table->strings, buffer_str(&table->text));
    table->text.size = 0;
    return text;
}

/* Names must match the extension's, where "==>" is reserved for separating a caller from its
 * callee. */
static struct str take_name(struct function_table *table)
{
    struct str rest = take_text(table), before;
    if (!str_contains(rest, STR("==>")))
        return rest;
    while (str_cut(rest, STR("==>"), &before, &rest)) {
        buffer_append(&table->text, before);
        buffer_append(&table->text, STR("== >"));
    }
    buffer_append(&table->text, rest);
    return take_text(table);
}

static struct str after_last(struct str text, char separator)
{
    const char *found = text.size ? memrchr(text.data, separator, text.size) : NULL;
    return found ? str_drop(text, (size_t)(found + 1 - text.data)) : text;
}

struct str function_table_read_bare_name(struct function_table *table, uint64_t address)
{
    table->text.size = 0;
    return append_string(table, address) ? after_last(take_text(table), '\\') : STR("");
}

static bool read_name(struct function_table *table, uint64_t address, uint64_t name,
                      struct php_function *function)
{
    uint64_t class = read_u64(table->reads, address + table->layout->function_class);
    if (class) {
        if (!append_string(table, read_u64(table->reads, class + table->layout->class_name)))
            return false;
        buffer_append(&table->text, STR("::"));
    }
    size_t prefix = table->text.size;
    if (!append_string(table, name))
        return false;
    function->name = take_name(table);
    function->bare_name = after_last(str_drop(function->name, prefix), '\\');
    return true;
}

static struct str name_included_file(struct function_table *table, struct str path)
{
    struct str file = after_last(path, '/');
    struct str folders = str_take(path, path.size - file.size - (file.size < path.size));
    buffer_append(&table->text, STR("run_init::"));
    buffer_append(&table->text, str_drop(path, folders.size - after_last(folders, '/').size));
    return take_name(table);
}

static bool read_code(struct function_table *table, uint64_t address, struct php_function *function)
{
    const struct php_layout *layout = table->layout;
    struct read_cache *reads = table->reads;
    uint32_t op_count = read_u32(reads, address + layout->function_op_count);
    function->ops = read_u64(reads, address + layout->function_ops);
    function->ops_end = function->ops + (uint64_t)op_count * layout->op_size;
    function->first_line = read_u32(reads, address + layout->function_first_line);
    function->last_line = read_u32(reads, address + layout->function_last_line);
    if (function->ops_end <= function->ops || op_count > MOST_OPS ||
        !append_string(table, read_u64(reads, address + layout->function_file)))
        return false;
    function->file = take_text(table);
    return true;
}

static uint64_t read_closure_cache(struct function_table *table, uint64_t address)
{
    if (!table->layout->function_cache)
        return 0;
    uint64_t cache = read_u64(table->reads, address + table->layout->function_cache);
    return cache % 2 ? 0 : cache; /* an odd one is an offset into a table */
}

static bool describe(struct function_table *table, uint64_t address, struct php_function *function)
{
    const struct php_layout *layout = table->layout;
    uint8_t type = read_u8(table->reads, address + layout->function_type);
    uint32_t flags = read_u32(table->reads, address + layout->function_flags);
    uint64_t name = read_u64(table->reads, address + layout->function_name);
    bool closure = flags & layout->function_flag_closure;
    bool trampoline = flags & layout->function_flag_trampoline;
    function->stable_address = name && !closure && !trampoline;

    if (type == layout->function_type_builtin) {
        if (!name)
            return true;
        function->kind = FUNCTION_BUILTIN;
        function->handler = read_u64(table->reads, address + layout->function_handler);
        return read_name(table, address, name, function);
    }
    if (type != layout->function_type_user && type != layout->function_type_eval)
        return false;
    if (trampoline) /* a temporary function, whose frame is about to become that of __call */
        return true;
    if (!read_code(table, address, function))
        return false;
    if (name) {
        function->kind = FUNCTION_USER;
        function->closure_cache = closure ? read_closure_cache(table, address) : 0;
        return read_name(table, address, name, function);
    }
    function->kind = FUNCTION_SCRIPT;
    function->name = type == layout->function_type_eval ? STR("eval")
                                                        : name_included_file(table, function->file);
    return true;
}

bool function_table_read(struct function_table *table, uint64_t address,
                         struct php_function *function)
{
    *function = (struct php_function){.kind = FUNCTION_HIDDEN};
    table->text.size = 0;
    table->reads->failed = false;
    return address % sizeof(uint64_t) == 0 && describe(table, address, function) &&
           !table->reads->failed;
}
