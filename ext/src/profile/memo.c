#include "profile/memo.h"

/* Four times what a page of MediaWiki needs. Past these limits, the next trace starts afresh, which
 * also gets rid of the names of code that is no longer there. */
enum { MAX_EDGES = 32768, MAX_NAME_BYTES = 1 << 20, MAX_KEY_BYTES = 4 << 20 };

static bool is_reusable(const struct function_table *functions, const struct edge_table *edges)
{
    /* Names with queries or arguments count towards the limits of one run. */
    return functions->detailed_count == 0 && functions->argument_count == 0 &&
           functions->strings.size <= MAX_NAME_BYTES && edges->count <= MAX_EDGES;
}

bool memo_keep(struct memo *memo, struct function_table *functions, struct edge_table *edges)
{
    if (!is_reusable(functions, edges)) {
        memo->keys_are_stale = memo->keys.length > 0;
        return false;
    }
    edge_table_reset(edges);
    memo->functions = *functions;
    memo->edges = *edges;
    memo->has_tables = true;
    return true;
}

bool memo_recall(struct memo *memo, const struct slots *slots, struct function_table *functions,
                 struct edge_table *edges)
{
    if (!memo->has_tables)
        return false;
    *functions = memo->functions;
    *edges = memo->edges;
    memo->has_tables = false;
    function_table_reuse(functions, slots);
    return true;
}

zend_string *memo_add_key(struct memo *memo, struct edge *edge, const struct buffer *text)
{
    if (memo->keys_are_stale || memo->key_pool.size + text->length > MAX_KEY_BYTES)
        return NULL;
    zend_string *key = string_pool_add(&memo->key_pool, text->bytes, text->length);
    buffer_append(&memo->keys, (const void *)&key, sizeof(zend_string *));
    edge->key = (uint32_t)(memo->keys.length / sizeof(zend_string *));
    return key;
}

void memo_end_request(struct memo *memo)
{
    /* PHP lets go of a few strings even later than this, so keys are freed a request late. */
    string_pool_deinit(&memo->last_key_pool);
    if (!memo->keys_are_stale)
        return;
    memo->last_key_pool = memo->key_pool;
    memo->key_pool = (struct string_pool){0};
    memo->keys.length = 0;
    memo->keys_are_stale = false;
}

void memo_deinit(struct memo *memo)
{
    if (memo->has_tables) {
        function_table_deinit(&memo->functions);
        edge_table_deinit(&memo->edges);
    }
    string_pool_deinit(&memo->key_pool);
    string_pool_deinit(&memo->last_key_pool);
    buffer_deinit(&memo->keys);
}
