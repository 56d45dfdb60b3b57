#include "php/query/source.h"

#include <strings.h>

#include "base/hash.h"
#include "php/query/hide.h"
#include "php/query/libraries.h"

enum { LONGEST_READ = 1 << 20, LONGEST_SHOWN = 4096, MOST_URLS = 4 };

/* `argument` counts back from the end if it is negative. */
enum { THIS = 100 };

struct call {
    const struct value_reader *reader;
    const struct secrets *secrets;
    bool is_verbatim;
    uint64_t this_object;
    struct zval argument;
    enum sql_dialect dialect;
    struct buffer found; /* as the target has it */
    struct buffer *text;
};

struct query_source {
    const char *functions;
    void (*read)(struct call *call);
    int argument;
    enum sql_dialect dialect;
    bool is_url;
};

/* Appends what was found, or its hidden form. */
static void show(struct call *call, bool is_url, struct buffer *text)
{
    struct str found = buffer_str(&call->found);
    size_t start = text->size;
    bool is_cut = found.size >= LONGEST_READ;
    if (call->is_verbatim && !secrets_occur_in(call->secrets, found))
        buffer_append(text, found);
    else if (is_url)
        hide_url_values(found, text);
    else
        hide_sql_values(found, call->dialect, is_cut, text);
    if (secrets_occur_in(call->secrets, str_drop(buffer_str(text), start)))
        text->size = start;
    else if (is_cut)
        buffer_append(text, STR("..."));
}

static bool find_string(struct call *call)
{
    return call->argument.type == ZVAL_STRING &&
           zstring_read(call->reader, call->argument.address, LONGEST_READ, &call->found, NULL);
}

static void read_sql(struct call *call)
{
    if (find_string(call))
        show(call, false, call->text);
}

/* libpq doesn't keep a prepared statement's SQL, so this shows what the server is asked to do. */
static void read_statement_name(struct call *call)
{
    buffer_append(&call->found, STR("EXECUTE \""));
    if (!find_string(call) || str_ends_with(buffer_str(&call->found), STR("\"")))
        return;
    buffer_append_byte(&call->found, '"');
    show(call, false, call->text);
}

static bool find_pdo_dialect(struct call *call, uint64_t connection)
{
    const struct value_reader *reader = call->reader;
    uint64_t driver = peek_u64(reader, connection + reader->layout->pdo_connection_driver);
    struct buffer name = {0};
    bool is_known =
        cstring_read(reader, peek_u64(reader, driver + reader->layout->pdo_driver_name), 32, &name);
    call->dialect = str_equal(buffer_str(&name), STR("mysql"))   ? SQL_MYSQL
                    : str_equal(buffer_str(&name), STR("pgsql")) ? SQL_POSTGRES
                                                                 : SQL_SQLITE;
    buffer_deinit(&name);
    return is_known;
}

/* Where the struct that holds `this` starts, if the object is where the layout says; or 0. */
static uint64_t pdo_struct(const struct call *call, uint32_t object_offset)
{
    uint64_t start = zobject_start(call->reader, call->this_object);
    bool agrees = php_layout_has(call->reader->layout, LAYOUT_PDO) &&
                  start + object_offset == call->this_object;
    return agrees ? start : 0;
}

static void read_pdo(struct call *call)
{
    const struct php_layout *layout = call->reader->layout;
    uint64_t pdo = pdo_struct(call, layout->pdo_object);
    if (pdo && find_pdo_dialect(call, peek_u64(call->reader, pdo + layout->pdo_connection)))
        read_sql(call);
}

static void read_pdo_statement(struct call *call)
{
    const struct value_reader *reader = call->reader;
    const struct php_layout *layout = reader->layout;
    uint64_t statement = pdo_struct(call, layout->pdo_statement_object);
    if (!statement ||
        !find_pdo_dialect(call, peek_u64(reader, statement + layout->pdo_statement_connection)))
        return;
    uint64_t sql = peek_u64(reader, statement + layout->pdo_statement_query);
    if (layout->pdo_query_is_c_string ? cstring_read(reader, sql, LONGEST_READ, &call->found)
                                      : zstring_read(reader, sql, LONGEST_READ, &call->found, NULL))
        show(call, false, call->text);
}

static void read_sqlite_statement(struct call *call)
{
    if (sqlite_read_sql(call->reader, call->this_object, LONGEST_READ, &call->found))
        show(call, false, call->text);
}

static void read_curl(struct call *call)
{
    if (call->argument.type == ZVAL_OBJECT &&
        curl_read_url(call->reader, call->argument.address, &call->found))
        show(call, true, call->text);
}

static void read_curl_multi(struct call *call)
{
    uint64_t handles[MOST_TRANSFERS];
    size_t count = call->argument.type == ZVAL_OBJECT
                       ? curl_list_transfers(call->reader, call->argument.address, handles)
                       : 0;
    struct string_table urls = {0};
    struct buffer url = {0};
    for (size_t i = 0; i < count && urls.strings.count <= MOST_URLS; i++) {
        call->found.size = url.size = 0;
        if (curl_read_url(call->reader, handles[i], &call->found))
            show(call, true, &url);
        if (url.size)
            string_table_intern(&urls, buffer_str(&url));
    }
    for (size_t i = 0; i < urls.strings.count; i++) {
        buffer_append(call->text, i ? STR(", ") : STR(""));
        buffer_append(call->text, i < MOST_URLS ? urls.strings.items[i] : STR("..."));
    }
    string_table_deinit(&urls);
    buffer_deinit(&url);
}

static bool find_stream_path(struct call *call)
{
    const struct value_reader *reader = call->reader;
    const struct php_layout *layout = reader->layout;
    if (call->argument.type != ZVAL_RESOURCE)
        return false;
    uint64_t resource = call->argument.address;
    uint64_t stream = peek_u64(reader, resource + layout->resource_data);
    return peek_u64(reader, stream + layout->stream_resource) == resource &&
           cstring_read(reader, peek_u64(reader, stream + layout->stream_path), LONGEST_READ,
                        &call->found);
}

/* The argument is a path, or an open stream. */
static void read_stream(struct call *call)
{
    static const char *const schemes[] = {"http://", "https://", "ftp://", "ftps://"};
    if (!find_string(call) && !find_stream_path(call))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(schemes); i++)
        if (strncasecmp(buffer_c_string(&call->found), schemes[i], strlen(schemes[i])) == 0)
            show(call, true, call->text);
}

static const struct query_source sources[] = {
    {"PDO::query PDO::exec PDO::prepare", read_pdo, .argument = 0},
    {"PDOStatement::execute PDOStatement::fetch PDOStatement::fetchAll PDOStatement::fetchColumn "
     "PDOStatement::fetchObject PDOStatement::nextRowset PDOStatement::closeCursor",
     read_pdo_statement, .argument = THIS},
    {"mysqli::query mysqli::real_query mysqli::multi_query mysqli::execute_query mysqli::prepare "
     "mysqli_stmt::prepare",
     read_sql, 0, .dialect = SQL_MYSQL},
    {"mysqli_query mysqli_real_query mysqli_multi_query mysqli_execute_query mysqli_prepare "
     "mysqli_stmt_prepare mysqli_stmt::__construct",
     read_sql, 1, .dialect = SQL_MYSQL},
    {"SQLite3::query SQLite3::querySingle SQLite3::exec SQLite3::prepare", read_sql, 0,
     .dialect = SQL_SQLITE},
    {"SQLite3Stmt::execute SQLite3Result::fetchArray SQLite3Result::fetchAll",
     read_sqlite_statement, THIS, .dialect = SQL_SQLITE},
    /* These may be called without their first argument, the connection. */
    {"pg_query pg_exec pg_prepare pg_send_query pg_send_prepare", read_sql, -1,
     .dialect = SQL_POSTGRES},
    {"pg_query_params pg_send_query_params", read_sql, -2, .dialect = SQL_POSTGRES},
    {"pg_execute pg_send_execute", read_statement_name, -2, .dialect = SQL_POSTGRES},
    {"curl_exec", read_curl, .is_url = true},
    {"curl_multi_exec curl_multi_select", read_curl_multi, .is_url = true},
    {"file_get_contents fopen file readfile get_headers copy fread fgets fgetc fgetcsv feof "
     "fpassthru stream_get_contents stream_get_line stream_copy_to_stream",
     read_stream, .is_url = true},
};

const struct query_source *query_source_find(struct str function)
{
    for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
        if (str_is_one_of(function, sources[i].functions))
            return &sources[i];
    return NULL;
}

bool query_source_is_url(const struct query_source *source)
{
    return source->is_url;
}

static bool read_argument(struct call *call, const struct zframe *frame, int argument)
{
    uint32_t index = (uint32_t)argument + (argument < 0 ? frame->argument_count : 0);
    return index < frame->argument_count &&
           zval_read(call->reader, zframe_argument(call->reader, frame, index), &call->argument) &&
           zval_follow(call->reader, &call->argument);
}

static void shorten(struct buffer *text, size_t size)
{
    if (text->size <= size)
        return;
    for (int i = 0; i < 3 && (text->data[size] & 0xc0) == 0x80; i++)
        size--;
    text->size = size;
    buffer_append(text, STR("..."));
}

void query_source_read(const struct query_source *source, const struct value_reader *reader,
                       uint64_t address, const struct secrets *secrets, bool is_verbatim,
                       struct buffer *text)
{
    struct zframe frame;
    if (!zframe_read(reader, address, &frame))
        return;
    struct call call = {.reader = reader,
                        .secrets = secrets,
                        .is_verbatim = is_verbatim,
                        .this_object = frame.this_object,
                        .dialect = source->dialect,
                        .text = text};
    size_t start = text->size;
    if (source->argument == THIS || read_argument(&call, &frame, source->argument))
        source->read(&call);
    shorten(text, start + LONGEST_SHOWN);
    buffer_deinit(&call.found);
}
