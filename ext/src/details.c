#include "details.h"

#include "globals.h"
#include "redact.h"
#include "statements.h"

#if __has_include(<ext/pdo/php_pdo_driver.h>)
#include <ext/pdo/php_pdo_driver.h>
#define HAVE_PDO_HEADERS 1
#endif

enum { MAX_TEXT_LENGTH = 4096, CURLINFO_EFFECTIVE_URL = 0x100001 };

struct detail {
    const char *name;
    bool (*append)(const struct detail *detail, zend_execute_data *frame, struct buffer *name);
    enum dialect dialect;
    int argument;
};

zval *detail_argument(zend_execute_data *frame, int position, int type)
{
    int count = (int)ZEND_CALL_NUM_ARGS(frame);
    if (position < 0)
        position += count;
    if (position < 0 || position >= count)
        return NULL;
    zval *argument = ZEND_CALL_ARG(frame, position + 1);
    ZVAL_DEREF(argument);
    return Z_TYPE_P(argument) == type ? argument : NULL;
}

static bool append_sql(struct buffer *name, const char *sql, size_t length, enum dialect dialect)
{
    if (settings_detail_level() == DETAIL_VERBATIM)
        buffer_append(name, sql, MIN(length, MAX_TEXT_LENGTH + 1));
    else
        redact_sql(name, sql, length, dialect);
    return true;
}

static bool append_argument(const struct detail *detail, zend_execute_data *frame,
                            struct buffer *name)
{
    const zval *sql = detail_argument(frame, detail->argument, IS_STRING);
    return sql && append_sql(name, Z_STRVAL_P(sql), Z_STRLEN_P(sql), detail->dialect);
}

static bool append_prepared(const struct detail *detail, zend_execute_data *frame,
                            struct buffer *name)
{
    const zend_string *sql = detail->dialect == DIALECT_POSTGRES ? statements_find_named(frame)
                                                                 : statements_find_object(frame);
    return sql && append_sql(name, ZSTR_VAL(sql), ZSTR_LEN(sql), detail->dialect);
}

#ifdef HAVE_PDO_HEADERS
static enum dialect dialect_of(const pdo_dbh_t *connection)
{
    const char *driver = connection && connection->driver ? connection->driver->driver_name : "";
    if (strcmp(driver, "mysql") == 0)
        return DIALECT_MYSQL;
    return strcmp(driver, "pgsql") == 0 ? DIALECT_POSTGRES : DIALECT_SQLITE;
}

static bool append_pdo_argument(const struct detail *detail, zend_execute_data *frame,
                                struct buffer *name)
{
    struct detail of_driver = *detail;
    of_driver.dialect = dialect_of(Z_PDO_DBH_P(&frame->This));
    return append_argument(&of_driver, frame, name);
}

static bool append_pdo_statement(const struct detail *detail, zend_execute_data *frame,
                                 struct buffer *name)
{
    (void)detail;
    const pdo_stmt_t *statement = Z_PDO_STMT_P(&frame->This);
    return statement->query_string &&
           append_sql(name, COMPAT_PDO_SQL(statement), dialect_of(statement->dbh));
}
#endif

/* Only curl_getinfo() can read a handle. No run sees this call of it. */
static void ask_for_url(zend_function *getinfo, const zval *handle, zval *url)
{
    zval arguments[2] = {*handle};
    ZVAL_LONG(&arguments[1], CURLINFO_EFFECTIVE_URL);
    XHPROF_G(route) = ROUTE_NOWHERE;
    zend_call_known_function(getinfo, NULL, NULL, url, 2, arguments, NULL);
    hooks_reroute();
}

static bool append_url(const struct detail *detail, zend_execute_data *frame, struct buffer *name)
{
    const zval *handle = detail_argument(frame, detail->argument, IS_OBJECT);
    zend_function *getinfo = zend_hash_str_find_ptr(EG(function_table), ZEND_STRL("curl_getinfo"));
    if (!handle || !zend_string_equals_literal(Z_OBJCE_P(handle)->name, "CurlHandle") || !getinfo ||
        getinfo->type != ZEND_INTERNAL_FUNCTION)
        return false;

    zval url;
    ask_for_url(getinfo, handle, &url);
    bool found = Z_TYPE(url) == IS_STRING && Z_STRLEN(url) > 0;
    if (found && settings_detail_level() == DETAIL_VERBATIM)
        buffer_append_string(name, Z_STR(url));
    else if (found)
        redact_url(name, Z_STRVAL(url), Z_STRLEN(url));
    zval_ptr_dtor(&url);
    return found;
}

static const struct detail details[] = {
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
    /* From the end, where the connection may be left out. */
    {"pg_query", append_argument, DIALECT_POSTGRES, -1},
    {"pg_exec", append_argument, DIALECT_POSTGRES, -1},
    {"pg_query_params", append_argument, DIALECT_POSTGRES, -2},
    {"pg_send_query", append_argument, DIALECT_POSTGRES, 1},
    {"pg_send_query_params", append_argument, DIALECT_POSTGRES, 1},
    {"pg_execute", append_prepared, DIALECT_POSTGRES, 0},
    {"pg_send_execute", append_prepared, DIALECT_POSTGRES, 0},
    {.name = "curl_exec", append_url},
};

const struct detail *detail_find(const zend_string *name)
{
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
        if (ZSTR_VAL(name)[0] == details[i].name[0] && strcmp(ZSTR_VAL(name), details[i].name) == 0)
            return &details[i];
    }
    return NULL;
}

bool detail_append(const struct detail *detail, zend_execute_data *frame, struct buffer *name)
{
    if (settings_detail_level() == DETAIL_NONE)
        return false;
    buffer_append_byte(name, '#');
    size_t cut = name->length + MAX_TEXT_LENGTH;
    if (!detail->append(detail, frame, name))
        return false;
    if (name->length > cut) {
        /* Not inside a UTF-8 character, which json_encode() would refuse. */
        for (int i = 0; i < 3 && (name->bytes[cut] & 0xc0) == 0x80; i++)
            cut--;
        name->length = cut;
        buffer_append_text(name, "...");
    }
    return true;
}
