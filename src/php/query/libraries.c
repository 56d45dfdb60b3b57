#include "php/query/libraries.h"

#include "php/query/sql_scanner.h"

enum {
    WORD = sizeof(uint64_t),
    CURL_SEARCHED = 8192, /* bytes: more than a struct Curl_easy */
    URL_DISTANCE = 16,    /* words from a URL's parts to the URL */
    LONGEST_URL = 64 * 1024,
    STATEMENT_SEARCHED = 288, /* bytes: nearly all of a struct Vdbe */
};

#define CURL_MAGIC 0xc0dedbadU

/* As in libcurl's struct urlpieces. */
enum { SCHEME, HOST, PORT, USER, PASSWORD, OPTIONS, PATH, QUERY, PART_COUNT };

/* Replaces `text` with the string that the pointer at `address` points to. */
static bool read_pointed(const struct value_reader *reader, uint64_t address, size_t limit,
                         struct buffer *text)
{
    enum { LOWEST_ADDRESS = 1 << 16, ADDRESS_BITS = 56 };
    uint64_t pointer = peek_u64(reader, address);
    text->size = 0;
    return pointer >= LOWEST_ADDRESS && !(pointer >> ADDRESS_BITS) &&
           cstring_read(reader, pointer, limit, text);
}

static bool is_instance(const struct value_reader *reader, uint64_t address, struct str class)
{
    struct zobject object;
    struct buffer name = {0};
    bool matches = zobject_read(reader, address, &object) &&
                   zclass_read_name(reader, object.class, &name) &&
                   str_equal(buffer_str(&name), class);
    buffer_deinit(&name);
    return matches;
}

static bool has_parts(struct str url, const struct buffer *parts)
{
    struct str query = buffer_str(&parts[QUERY]), path = buffer_str(&parts[PATH]);
    return str_contains(url, buffer_str(&parts[HOST])) &&
           (path.size == 1 || str_contains(url, path)) && (!query.size || str_contains(url, query));
}

/* libcurl keeps the parts of the URL that it is fetching, and soon after them the URL itself. */
static bool read_url_after_parts(const struct value_reader *reader, uint64_t address,
                                 struct buffer *parts, struct buffer *url)
{
    if (!read_pointed(reader, address, sizeof "https", &parts[SCHEME]) ||
        !str_is_one_of(buffer_str(&parts[SCHEME]), "http https ftp ftps sftp ws wss"))
        return false;
    for (uint64_t i = HOST; i < PART_COUNT; i++)
        read_pointed(reader, address + i * WORD, LONGEST_URL, &parts[i]);
    if (!parts[HOST].size || !str_starts_with(buffer_str(&parts[PATH]), STR("/")))
        return false;
    for (uint64_t i = PART_COUNT; i < PART_COUNT + URL_DISTANCE; i++)
        if (read_pointed(reader, address + i * WORD, LONGEST_URL, url) &&
            has_parts(buffer_str(url), parts))
            return true;
    return false;
}

bool curl_read_url(const struct value_reader *reader, uint64_t object, struct buffer *url)
{
    uint64_t easy = peek_u64(reader, zobject_start(reader, object));
    if (!is_instance(reader, object, STR("CurlHandle")) || peek_u32(reader, easy) != CURL_MAGIC)
        return false;
    struct buffer parts[PART_COUNT] = {0}, found = {0};
    bool is_found = false;
    /* The search must not run on into another handle. */
    for (uint64_t at = easy + WORD;
         !is_found && at < easy + CURL_SEARCHED && peek_u32(reader, at) != CURL_MAGIC; at += WORD)
        is_found = read_url_after_parts(reader, at, parts, &found);
    if (is_found)
        buffer_append(url, buffer_str(&found));
    for (size_t i = 0; i < PART_COUNT; i++)
        buffer_deinit(&parts[i]);
    buffer_deinit(&found);
    return is_found;
}

/* The handles are in a zend_llist, whose nodes are a next and a previous pointer, and a zval. */
size_t curl_list_transfers(const struct value_reader *reader, uint64_t object,
                           uint64_t handles[MOST_TRANSFERS])
{
    enum { SEARCHED = 4 * WORD, NODE_VALUE = 2 * WORD };
    if (!is_instance(reader, object, STR("CurlMultiHandle")))
        return 0;
    uint64_t start = zobject_start(reader, object);
    size_t count = 0;
    for (uint64_t head = start; count == 0 && head < start + SEARCHED; head += WORD) {
        struct zval value;
        for (uint64_t node = peek_u64(reader, head);
             node && count < MOST_TRANSFERS && zval_read(reader, node + NODE_VALUE, &value) &&
             value.type == ZVAL_OBJECT && is_instance(reader, value.address, STR("CurlHandle"));
             node = peek_u64(reader, node))
            handles[count++] = value.address;
    }
    return count;
}

static bool is_statement(struct str text)
{
    struct sql_scanner scanner = {.rest = text, .dialect = SQL_SQLITE};
    return token_is_word(sql_scan(&scanner),
                         "ALTER ANALYZE ATTACH BEGIN COMMIT CREATE DELETE DETACH DROP END EXPLAIN "
                         "INSERT PRAGMA REINDEX RELEASE REPLACE ROLLBACK SAVEPOINT SELECT UPDATE "
                         "VACUUM VALUES WITH");
}

/* PHP's statement begins with pointers to SQLite's statement and to PHP's connection. The first of
 * SQLite's members and the second of the connection's are then the same database. */
bool sqlite_read_sql(const struct value_reader *reader, uint64_t object, size_t limit,
                     struct buffer *sql)
{
    uint64_t start = zobject_start(reader, object);
    if (is_instance(reader, object, STR("SQLite3Result")))
        start = peek_u64(reader, start + WORD);
    uint64_t statement = peek_u64(reader, start), database = peek_u64(reader, statement);
    if (!database || database != peek_u64(reader, peek_u64(reader, start + WORD) + WORD))
        return false;

    struct buffer text = {0};
    size_t matches = 0;
    for (uint64_t at = statement + WORD; at < statement + STATEMENT_SEARCHED; at += WORD)
        if (read_pointed(reader, at, limit, &text) && is_statement(buffer_str(&text)) &&
            matches++ == 0)
            buffer_append(sql, buffer_str(&text));
    buffer_deinit(&text);
    return matches == 1;
}
