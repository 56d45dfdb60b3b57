/* What a trace leaves for the next one on its thread: its tables, emptied of all figures, and the
 * keys of its result. One request is much like the last, so the next trace seldom adds to them.
 *
 * A memo holds only its own copies of names, and no address of PHP's. So it stays right whatever
 * opcache drops or compiles again. */
#pragma once

#include "profile/edges.h"
#include "profile/functions.h"

/* All zeros to begin with. */
struct memo {
    bool has_tables;
    struct function_table functions;
    struct edge_table edges;

    /* The program is given the keys as interned strings, so they must outlive its request. */
    struct string_pool key_pool, last_key_pool;
    /* Their addresses; see edge.key. */
    struct buffer keys;
    /* The keys' edges are gone. No key is added until the request has ended. */
    bool keys_are_stale;
};

/* Takes over the tables of a trace that has ended. False if they aren't fit to be used again. */
bool memo_keep(struct memo *memo, struct function_table *functions, struct edge_table *edges);
/* Hands them to a new trace. False if there are none. */
bool memo_recall(struct memo *memo, const struct slots *slots, struct function_table *functions,
                 struct edge_table *edges);

/* Remembers the key of a recalled table's edge, and returns it. NULL if there is no room. */
zend_string *memo_add_key(struct memo *memo, struct edge *edge, const struct buffer *text);

static inline zend_string *memo_key(const struct memo *memo, const struct edge *edge)
{
    return edge->key ? ((zend_string **)memo->keys.bytes)[edge->key - 1] : NULL;
}

/* Call once no more of the request's code can run. */
void memo_end_request(struct memo *memo);
void memo_deinit(struct memo *memo);
