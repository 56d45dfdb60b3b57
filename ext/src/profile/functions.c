#include "profile/functions.h"

#include "details/templates.h"

/* The limits on names with a query or a URL, and on names with an argument. A program that puts
 * ever new table names in its SQL, or ids in its events, could otherwise make names without end. */
enum { MAX_DETAILED_NAMES = 1000, MAX_ARGUMENT_NAMES = 2000 };

static uint32_t append(struct function_table *table, struct function function)
{
    if (table->count == table->capacity) {
        table->capacity = MAX(2 * table->capacity, 16);
        table->items = safe_perealloc(table->items, table->capacity, sizeof function, 0, true);
        table->depths = safe_perealloc(table->depths, table->capacity, sizeof(uint32_t), 0, true);
    }
    table->depths[table->count] = 0;
    table->items[table->count] = function;
    return table->count++;
}

static zval *find(const HashTable *index, const struct buffer *key)
{
    return zend_hash_str_find(index, key->bytes, key->length);
}

static uint32_t find_or_add(struct function_table *table)
{
    name_sanitize(&table->scratch);
    zend_string *name =
        string_pool_add(&table->strings, table->scratch.bytes, table->scratch.length);
    const zval *known = zend_hash_find(&table->by_name, name);
    if (known) {
        string_pool_undo(&table->strings, name);
        return (uint32_t)Z_LVAL_P(known);
    }
    zval id;
    ZVAL_LONG(&id, table->count);
    zend_hash_add_new(&table->by_name, name, &id);
    return append(table, (struct function){.name = name, .name_id = table->count});
}

/* Finds or makes the id of the name that is in the scratch buffer. Requests meet their functions in
 * much the same order, and a right guess saves hashing the name and several cache misses. */
static uint32_t intern(struct function_table *table)
{
    uint32_t id = table->items[table->latest].successor;
    const zend_string *guess = table->items[id].name;
    if (!guess || ZSTR_LEN(guess) != table->scratch.length ||
        memcmp(ZSTR_VAL(guess), table->scratch.bytes, ZSTR_LEN(guess)) != 0) {
        id = find_or_add(table);
        table->items[table->latest].successor = id;
    }
    table->latest = id;
    __builtin_prefetch(table->items[table->items[id].successor].name);
    return id;
}

void function_table_init(struct function_table *table, const struct slots *slots)
{
    *table = (struct function_table){
        .base = slots->used_ids + 1,
        .slots = *slots,
    };
    zend_hash_init(&table->by_name, slots->last_run.functions, NULL, NULL, true);
    zend_hash_init(&table->by_definition, 0, NULL, NULL, true);
    append(table, (struct function){.name_id = FUNCTION_SKIPPED});
    function_id_of_name(table, NAME_ROOT, "");
}

void function_table_reuse(struct function_table *table, const struct slots *slots)
{
    table->base = slots->used_ids + 1;
    table->slots = *slots;
    table->latest = FUNCTION_ROOT;
    memset(table->depths, 0, table->count * sizeof *table->depths);
}

void function_table_deinit(struct function_table *table)
{
    pefree(table->depths, true);
    pefree(table->items, true);
    zend_hash_destroy(&table->by_name);
    zend_hash_destroy(&table->by_definition);
    string_pool_deinit(&table->strings);
    buffer_deinit(&table->scratch);
}

void function_table_ignore(struct function_table *table, const zend_string *name)
{
    zval id;
    ZVAL_LONG(&id, FUNCTION_SKIPPED);
    zend_hash_str_add(&table->by_name, ZSTR_VAL(name), ZSTR_LEN(name), &id);
}

uint32_t function_id_of_name(struct function_table *table, const char *prefix, const char *text)
{
    table->scratch.length = 0;
    buffer_append_text(&table->scratch, prefix);
    buffer_append_text(&table->scratch, text);
    return intern(table);
}

/* A hash of the code. It tells apart closures that start on one line, and stays the same when their
 * file is compiled again. */
static uint64_t hash_code(const zend_op_array *code)
{
    uint64_t hash = code->line_end;
    for (uint32_t i = 0; i < code->last; i++)
        hash = hash * 33 + code->opcodes[i].opcode;
    for (int i = 0; i < (int)code->last_literal; i++) {
        const zval *literal = &code->literals[i];
        if (Z_TYPE_P(literal) == IS_STRING)
            hash = hash * 33 + zend_hash_func(Z_STRVAL_P(literal), Z_STRLEN_P(literal));
        else if (Z_TYPE_P(literal) == IS_LONG || Z_TYPE_P(literal) == IS_DOUBLE)
            hash = hash * 33 + (uint64_t)Z_LVAL_P(literal);
    }
    return hash;
}

/* The id of this particular definition, among all functions that have the name `name_id`. */
static uint32_t intern_definition(struct function_table *table, uint32_t name_id,
                                  const zend_function *function)
{
    const zend_op_array *code = &function->op_array;
    bool anonymous = name_is_anonymous(function);
    uint64_t numbers[] = {name_id, code->line_start, anonymous ? hash_code(code) : 0};
    struct buffer *key = &table->scratch;
    key->length = 0;
    buffer_append(key, numbers, sizeof numbers);
    buffer_append_string(key, code->filename);
    const zval *known = find(&table->by_definition, key);
    if (known)
        return (uint32_t)Z_LVAL_P(known);

    zval id;
    ZVAL_LONG(&id, table->count);
    zend_hash_str_add_new(&table->by_definition, key->bytes, key->length, &id);
    return append(table, (struct function){
                             .name = table->items[name_id].name,
                             .name_id = name_id,
                             .file = string_pool_add(&table->strings, ZSTR_VAL(code->filename),
                                                     ZSTR_LEN(code->filename)),
                             .line = code->line_start,
                             .anonymous = anonymous,
                         });
}

uint32_t function_id_of_script(struct function_table *table, const zend_function *script)
{
    return intern_definition(table, FUNCTION_ROOT, script);
}

/* `frame` is a call of the function, or NULL. */
static uint32_t intern_function(struct function_table *table, const zend_function *function,
                                const zend_execute_data *frame)
{
    bool is_builtin = !ZEND_USER_CODE(function->type);
    if (is_builtin ? table->skip_builtins : table->skip_includes && !function->common.function_name)
        return FUNCTION_SKIPPED;

    table->scratch.length = 0;
    if (!table->details->naming.has_frameworks || !templates_name(function, frame, &table->scratch))
        name_function(&table->scratch, function);
    uint32_t id = intern(table);
    if (table->keep_definitions && !is_builtin && id != FUNCTION_SKIPPED)
        return intern_definition(table, id, function);
    return id;
}

uint32_t function_id_of(struct function_table *table, const zend_function *function)
{
    return intern_function(table, function, NULL);
}

static uint32_t identify(struct function_table *table, const zend_execute_data *frame)
{
    return frame_is_call(frame) ? intern_function(table, frame->func, frame) : FUNCTION_SKIPPED;
}

static uint32_t cache_id(const struct function_table *table, const zend_execute_data *frame,
                         uint32_t id)
{
    uintptr_t *slot = slot_of(&table->slots, frame);
    if (slot)
        *slot = table->base + id;
    return id;
}

/* Interns the name in the scratch buffer, which is the name of `plain_id` with a text after it.
 * Once `count` has reached `limit`, a new text becomes "(other)". */
static uint32_t intern_capped(struct function_table *table, uint32_t plain_id, uint32_t *count,
                              uint32_t limit)
{
    name_sanitize(&table->scratch);
    const zval *known = find(&table->by_name, &table->scratch);
    if (known)
        return (uint32_t)Z_LVAL_P(known);
    if (*count < limit) {
        ++*count;
    } else {
        table->scratch.length = ZSTR_LEN(table->items[plain_id].name);
        buffer_append_text(&table->scratch, "#(other)");
    }
    return intern(table);
}

static struct buffer *begin_name(struct function_table *table, uint32_t id)
{
    table->scratch.length = 0;
    buffer_append_string(&table->scratch, table->items[id].name);
    return &table->scratch;
}

/* Returns whether xhprof.name_by_argument lists the function, and if so updates `id`. */
static bool name_by_argument(struct function_table *table, const zend_execute_data *frame,
                             uint32_t *id)
{
    const struct naming *naming = &table->details->naming;
    if (!naming_is_on(naming) || *id == FUNCTION_SKIPPED ||
        !naming_append(naming, frame, begin_name(table, *id)))
        return false;
    if (table->scratch.length == ZSTR_LEN(table->items[*id].name))
        return true;
    *id = intern_capped(table, *id, &table->argument_count, MAX_ARGUMENT_NAMES);
    if (table->keep_definitions && ZEND_USER_CODE(frame->func->type) && *id != FUNCTION_SKIPPED)
        *id = intern_definition(table, *id, frame->func);
    return true;
}

uint32_t function_resolve(struct function_table *table, const zend_execute_data *frame)
{
    uint32_t id = identify(table, frame);
    return name_by_argument(table, frame, &id) ? id : cache_id(table, frame, id);
}

uint32_t function_resolve_call(struct function_table *table, zend_execute_data *frame)
{
    uint32_t id = identify(table, frame);
    const struct detail_source *source = NULL;
    if (id != FUNCTION_SKIPPED && !ZEND_USER_CODE(frame->func->type))
        source = details_find_source(table->details, table->items[id].name);
    if (source && details_append(table->details, source, frame, begin_name(table, id))) {
        id = intern_capped(table, id, &table->detailed_count, MAX_DETAILED_NAMES);
        table->items[id].is_detailed = true;
        return id;
    }
    /* An id is not cached if the next call may have another name. */
    return name_by_argument(table, frame, &id) || source ? id : cache_id(table, frame, id);
}
