#include "details/details.h"

#include "base/builtins.h"
#include "details/arguments.h"
#include "details/redact.h"

#if __has_include(<ext/pdo/php_pdo_driver.h>)
#include <ext/pdo/php_pdo_driver.h>
#define HAVE_PDO_HEADERS 1
#endif

enum { MAX_TEXT_LENGTH = 4096, CURLINFO_EFFECTIVE_URL = 0x100001 };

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

static bool append_sql(const struct call *call, const char *sql, size_t length,
                       enum dialect dialect)
{
    if (details_level(call->details) == DETAIL_VERBATIM)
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

/* The curl extension keeps its handles private, so only curl_getinfo() can read the URL. */
static bool append_url(const struct call *call)
{
    const zval *handle = call_argument(call->frame, call->source->argument, IS_OBJECT);
    zend_function *getinfo = zend_hash_str_find_ptr(EG(function_table), ZEND_STRL("curl_getinfo"));
    if (!handle || !zend_string_equals_literal(Z_OBJCE_P(handle)->name, "CurlHandle") || !getinfo ||
        getinfo->type != ZEND_INTERNAL_FUNCTION)
        return false;

    zval url, arguments[2] = {*handle};
    ZVAL_LONG(&arguments[1], CURLINFO_EFFECTIVE_URL);
    builtins_call_unobserved(getinfo, arguments, 2, &url);
    bool found = Z_TYPE(url) == IS_STRING && Z_STRLEN(url) > 0;
    if (found && details_level(call->details) == DETAIL_VERBATIM)
        buffer_append_string(call->name, Z_STR(url));
    else if (found)
        redact_url(call->name, Z_STRVAL(url), Z_STRLEN(url));
    zval_ptr_dtor(&url);
    return found;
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
    {.name = "curl_exec", append_url},
};

const struct detail_source *details_find_source(const zend_string *name)
{
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        if (ZSTR_VAL(name)[0] == sources[i].name[0] && strcmp(ZSTR_VAL(name), sources[i].name) == 0)
            return &sources[i];
    }
    return NULL;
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
    if (name->length > cut) {
        /* Don't cut inside a UTF-8 character: json_encode() would refuse the name. */
        for (int i = 0; i < 3 && (name->bytes[cut] & 0xc0) == 0x80; i++)
            cut--;
        name->length = cut;
        buffer_append_text(name, "...");
    }
    return true;
}
