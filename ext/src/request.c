#include "request.h"

#include "encoding.h"

#include <SAPI.h>

enum { MAX_VALUE_LENGTH = 2048 };

/* Appends a CGI variable to `value`, if it is set. */
static bool read_variable(const char *name, struct buffer *value)
{
    if (sapi_module.getenv) {
        const char *text = sapi_module.getenv(name, strlen(name));
        if (text)
            buffer_append_text(value, text);
        return text != NULL;
    }
    zval variables;
    array_init(&variables);
    if (sapi_module.register_server_variables)
        sapi_module.register_server_variables(&variables);
    const zval *found = zend_hash_str_find(Z_ARRVAL(variables), name, strlen(name));
    bool is_set = found && Z_TYPE_P(found) == IS_STRING;
    if (is_set)
        buffer_append_string(value, Z_STR_P(found));
    zval_ptr_dtor(&variables);
    return is_set;
}

/* Loops over the guess, so that the token's length stays secret too. */
static bool equals_in_constant_time(const char *token, const char *guess, size_t guess_length)
{
    size_t length = strlen(token);
    volatile size_t difference = length ^ guess_length;
    for (size_t i = 0; i < guess_length; i++)
        difference |= (unsigned char)(token[i % length] ^ guess[i]);
    return difference == 0;
}

static bool cookie_has_token(const char *token)
{
    const zval *cookies = &PG(http_globals)[TRACK_VARS_COOKIE];
    if (Z_TYPE_P(cookies) != IS_ARRAY)
        return false;
    const zval *cookie = zend_hash_str_find(Z_ARRVAL_P(cookies), ZEND_STRL("xhprof_token"));
    return cookie && Z_TYPE_P(cookie) == IS_STRING &&
           equals_in_constant_time(token, Z_STRVAL_P(cookie), Z_STRLEN_P(cookie));
}

bool request_has_token(const char *token)
{
    if (!token || !*token)
        return false;
    struct buffer header = {0};
    bool found = read_variable("HTTP_X_XHPROF_TOKEN", &header) &&
                 equals_in_constant_time(token, header.bytes, header.length);
    buffer_deinit(&header);
    return found || cookie_has_token(token);
}

static void put_member(struct buffer *json, const char *name, const char *value, size_t length)
{
    encode_json_string(json, name, strlen(name));
    buffer_append_byte(json, ':');
    encode_json_string(json, value, MIN(length, MAX_VALUE_LENGTH));
    buffer_append_byte(json, ',');
}

/* Up to any `?`: a query string may hold secrets. */
static void put_variable(struct buffer *json, const char *name, const char *variable)
{
    struct buffer value = {0};
    if (read_variable(variable, &value)) {
        const char *query = memchr(value.bytes, '?', value.length);
        put_member(json, name, value.bytes, query ? (size_t)(query - value.bytes) : value.length);
    }
    buffer_deinit(&value);
}

void request_describe(struct buffer *json)
{
    const char *method = SG(request_info).request_method;
    const char *script = SG(request_info).path_translated;
    if (!script)
        script = "";
    if (method) {
        put_member(json, "method", method, strlen(method));
        put_variable(json, "path", "REQUEST_URI");
        put_variable(json, "host", "HTTP_HOST");
    } else {
        put_member(json, "method", ZEND_STRL("CLI"));
        put_member(json, "path", script, strlen(script));
    }
    put_member(json, "script", script, strlen(script));
}
