#include "details/details.h"

#include "details/arguments.h"
#include "details/redact.h"
#include "details/redis.h"
#include "details/urls.h"

#if __has_include(<ext/pdo/php_pdo_driver.h>)
#include <ext/pdo/php_pdo_driver.h>
#define HAVE_PDO_HEADERS 1
#endif

enum { MAX_TEXT_LENGTH = 4096 };

/* A call that is beginning, and the name that its query or URL is appended to. */
struct call {
    struct details *details;
    const struct detail_source *source;
    zend_execute_data *frame;
    struct buffer *name;
};

struct detail_source {
    const char *name;
    bool (*append)(const struct call *call);
    enum dialect dialect;
    /* Which argument holds the query or the handle, as call_argument() counts. */
    int argument;
};

static bool is_verbatim(const struct call *call)
{
    return details_level(call->details) == DETAIL_VERBATIM;
}

static bool append_sql(const struct call *call, const char *sql, size_t length,
                       enum dialect dialect)
{
    if (is_verbatim(call))
        buffer_append(call->name, sql, MIN(length, MAX_TEXT_LENGTH + 1));
    else
        redact_sql(call->name, sql, length, dialect);
    return true;
}

static bool append_argument_as(const struct call *call, enum dialect dialect)
{
    const zval *sql = call_argument(call->frame, call->source->argument, IS_STRING);
    return sql && append_sql(call, Z_STRVAL_P(sql), Z_STRLEN_P(sql), dialect);
}

static bool append_argument(const struct call *call)
{
    return append_argument_as(call, call->source->dialect);
}

static bool append_prepared(const struct call *call)
{
    struct statements *statements = &call->details->statements;
    enum dialect dialect = call->source->dialect;
    const zend_string *sql = dialect == DIALECT_POSTGRES
                                 ? statements_find_named(statements, call->frame)
                                 : statements_find_object(statements, call->frame);
    return sql && append_sql(call, ZSTR_VAL(sql), ZSTR_LEN(sql), dialect);
}

#ifdef HAVE_PDO_HEADERS
static enum dialect dialect_of(const pdo_dbh_t *connection)
{
    const char *driver = connection && connection->driver ? connection->driver->driver_name : "";
    if (strcmp(driver, "mysql") == 0)
        return DIALECT_MYSQL;
    return strcmp(driver, "pgsql") == 0 ? DIALECT_POSTGRES : DIALECT_SQLITE;
}

static bool append_pdo_argument(const struct call *call)
{
    return append_argument_as(call, dialect_of(Z_PDO_DBH_P(&call->frame->This)));
}

static bool append_pdo_statement(const struct call *call)
{
    const pdo_stmt_t *statement = Z_PDO_STMT_P(&call->frame->This);
    return statement->query_string &&
           append_sql(call, COMPAT_PDO_SQL(statement), dialect_of(statement->dbh));
}
#endif

static bool append_curl_url(const struct call *call)
{
    const zval *handle = call_argument(call->frame, call->source->argument, IS_OBJECT);
    return urls_append_curl(call->name, handle, is_verbatim(call));
}

static bool append_stream_url(const struct call *call)
{
    const zval *path = call_argument(call->frame, call->source->argument, IS_STRING);
    return urls_append_stream(call->name, path, is_verbatim(call));
}

static bool append_redis_command(const struct call *call)
{
    return redis_append_command(call->name, call->frame, is_verbatim(call));
}

static const struct detail_source sources[] = {
#ifdef HAVE_PDO_HEADERS
    {.name = "PDO::query", append_pdo_argument},
    {.name = "PDO::exec", append_pdo_argument},
    {.name = "PDOStatement::execute", append_pdo_statement},
#endif
    {"mysqli_query", append_argument, DIALECT_MYSQL, 1},
    {"mysqli_real_query", append_argument, DIALECT_MYSQL, 1},
    {"mysqli_multi_query", append_argument, DIALECT_MYSQL, 1},
    {"mysqli_execute_query", append_argument, DIALECT_MYSQL, 1},
    {"mysqli_stmt_execute", append_prepared, DIALECT_MYSQL, 0},
    {"mysqli::query", append_argument, DIALECT_MYSQL, 0},
    {"mysqli::real_query", append_argument, DIALECT_MYSQL, 0},
    {"mysqli::multi_query", append_argument, DIALECT_MYSQL, 0},
    {"mysqli::execute_query", append_argument, DIALECT_MYSQL, 0},
    {"mysqli_stmt::execute", append_prepared, DIALECT_MYSQL, 0},
    {"SQLite3::query", append_argument, DIALECT_SQLITE, 0},
    {"SQLite3::querySingle", append_argument, DIALECT_SQLITE, 0},
    {"SQLite3::exec", append_argument, DIALECT_SQLITE, 0},
    {"SQLite3Stmt::execute", append_prepared, DIALECT_SQLITE, 0},
    /* Counted from the end, because these functions' first argument is optional. */
    {"pg_query", append_argument, DIALECT_POSTGRES, -1},
    {"pg_exec", append_argument, DIALECT_POSTGRES, -1},
    {"pg_query_params", append_argument, DIALECT_POSTGRES, -2},
    {"pg_send_query", append_argument, DIALECT_POSTGRES, 1},
    {"pg_send_query_params", append_argument, DIALECT_POSTGRES, 1},
    {"pg_execute", append_prepared, DIALECT_POSTGRES, 0},
    {"pg_send_execute", append_prepared, DIALECT_POSTGRES, 0},
    {.name = "curl_exec", append_curl_url},
};

/* A function with a source takes the tracer's slow path. These can be cheap and frequent, so they
 * have one only if details are on when the run first meets them. */
static const struct detail_source frequent_sources[] = {
    {.name = "curl_multi_add_handle", append_curl_url, .argument = 1},
    {.name = "curl_multi_exec", append_curl_url},
    {.name = "curl_multi_select", append_curl_url},
    {.name = "file_get_contents", append_stream_url},
    {.name = "fopen", append_stream_url},
    {.name = "file", append_stream_url},
    {.name = "readfile", append_stream_url},
    {.name = "get_headers", append_stream_url},
};
static const struct detail_source redis_source = {.append = append_redis_command};

static const struct detail_source *find(const struct detail_source *list, size_t count,
                                        const zend_string *name)
{
    for (size_t i = 0; i < count; i++) {
        if (ZSTR_VAL(name)[0] == list[i].name[0] && strcmp(ZSTR_VAL(name), list[i].name) == 0)
            return &list[i];
    }
    return NULL;
}

static const struct detail_source *find_source(const zend_string *name, bool with_frequent)
{
    const struct detail_source *source = find(sources, sizeof sources / sizeof *sources, name);
    if (source || !with_frequent)
        return source;
    if (redis_sends_command(name))
        return &redis_source;
    return find(frequent_sources, sizeof frequent_sources / sizeof *frequent_sources, name);
}

const struct detail_source *details_find_source(const struct details *details,
                                                const zend_string *name)
{
    return find_source(name, details_level(details) != DETAIL_NONE);
}

bool details_may_have_source(const zend_string *name)
{
    return find_source(name, true);
}

bool details_append(struct details *details, const struct detail_source *source,
                    zend_execute_data *frame, struct buffer *name)
{
    if (details_level(details) == DETAIL_NONE)
        return false;
    buffer_append_byte(name, '#');
    size_t cut = name->length + MAX_TEXT_LENGTH;
    if (!source->append(&(struct call){details, source, frame, name}))
        return false;
    buffer_shorten_text(name, cut);
    return true;
}
