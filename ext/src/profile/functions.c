#include "profile/functions.h"

/* The limit on names with a query or a URL. A program that puts ever new table names in its SQL
 * could otherwise make names without end. */
#define MAX_DETAILED_NAMES 1000

static uint32_t append(struct function_table *table, struct function function)
{
    if (table->count == table->capacity) {
        table->capacity = MAX(2 * table->capacity, 16);
        table->items = safe_perealloc(table->items, table->capacity, sizeof function, 0, true);
    }
    table->items[table->count] = function;
    return table->count++;
}

static zval *find(const HashTable *index, const struct buffer *key)
{
    return zend_hash_str_find(index, key->bytes, key->length);
}

/* Finds or makes the id of the name that is in the scratch buffer. */
static uint32_t intern(struct function_table *table)
{
    name_sanitize(&table->scratch);
    zend_string *name = zend_string_init(table->scratch.bytes, table->scratch.length, true);
    GC_MAKE_PERSISTENT_LOCAL(name);
    zval id, *known;
    ZVAL_LONG(&id, table->count);
    if (zend_hash_add(&table->by_name, name, &id))
        append(table, (struct function){.name = name, .name_id = table->count});
    else if ((known = zend_hash_find(&table->by_name, name)))
        id = *known;
    zend_string_release(name);
    return (uint32_t)Z_LVAL(id);
}

void function_table_init(struct function_table *table, const struct slots *slots)
{
    *table = (struct function_table){
        .base = slots->used_ids + 1,
        .slots = *slots,
    };
    zend_hash_init(&table->by_name, 0, NULL, NULL, true);
    zend_hash_init(&table->by_definition, 0, NULL, NULL, true);
    append(table, (struct function){.name_id = FUNCTION_SKIPPED});
    function_id_of_name(table, NAME_ROOT, "");
}

void function_table_retire(const struct function_table *table, struct slots *slots)
{
    slots->used_ids += table->count;
}

void function_table_deinit(struct function_table *table)
{
    for (uint32_t id = 0; id < table->count; id++) {
        if (table->items[id].file)
            zend_string_release(table->items[id].file);
    }
    pefree(table->items, true);
    zend_hash_destroy(&table->by_name);
    zend_hash_destroy(&table->by_definition);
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
                             .file = zend_string_init(ZSTR_VAL(code->filename),
                                                      ZSTR_LEN(code->filename), true),
                             .line = code->line_start,
                             .anonymous = anonymous,
                         });
}

uint32_t function_id_of_script(struct function_table *table, const zend_function *script)
{
    return intern_definition(table, FUNCTION_ROOT, script);
}

uint32_t function_id_of(struct function_table *table, const zend_function *function)
{
    bool is_builtin = !ZEND_USER_CODE(function->type);
    if (is_builtin ? table->skip_builtins : table->skip_includes && !function->common.function_name)
        return FUNCTION_SKIPPED;

    table->scratch.length = 0;
    name_function(&table->scratch, function);
    uint32_t id = intern(table);
    if (table->keep_definitions && !is_builtin && id != FUNCTION_SKIPPED)
        return intern_definition(table, id, function);
    return id;
}

static uint32_t identify(struct function_table *table, const zend_execute_data *frame)
{
    return frame_is_call(frame) ? function_id_of(table, frame->func) : FUNCTION_SKIPPED;
}

static uint32_t cache_id(const struct function_table *table, const zend_execute_data *frame,
                         uint32_t id)
{
    uintptr_t *slot = slot_of(&table->slots, frame);
    if (slot)
        *slot = table->base + id;
    return id;
}

uint32_t function_resolve(struct function_table *table, const zend_execute_data *frame)
{
    return cache_id(table, frame, identify(table, frame));
}

static uint32_t intern_detailed(struct function_table *table, size_t plain_length)
{
    name_sanitize(&table->scratch);
    if (!find(&table->by_name, &table->scratch)) {
        if (table->detailed_count < MAX_DETAILED_NAMES) {
            table->detailed_count++;
        } else {
            table->scratch.length = plain_length;
            buffer_append_text(&table->scratch, "#(other)");
        }
    }
    return intern(table);
}

uint32_t function_resolve_call(struct function_table *table, zend_execute_data *frame)
{
    uint32_t id = identify(table, frame);
    const struct detail_source *source = NULL;
    if (id != FUNCTION_SKIPPED && !ZEND_USER_CODE(frame->func->type))
        source = details_find_source(table->items[id].name);
    if (!source)
        return cache_id(table, frame, id);

    /* The id is not cached, because the next call may have another query. */
    const zend_string *name = table->items[id].name;
    table->scratch.length = 0;
    buffer_append_string(&table->scratch, name);
    if (!details_append(table->details, source, frame, &table->scratch))
        return id;
    return intern_detailed(table, ZSTR_LEN(name));
}
