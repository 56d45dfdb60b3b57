#include "request.h"

#include "encoding.h"

#include <SAPI.h>

enum { MAX_VALUE_LENGTH = 2048 };

static const char *string_in(int superglobal, const char *name)
{
    const zval *array = &PG(http_globals)[superglobal];
    if (Z_TYPE_P(array) != IS_ARRAY)
        return NULL;
    const zval *value = zend_hash_str_find(Z_ARRVAL_P(array), name, strlen(name));
    return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

/* A CGI variable, or NULL. Asking the server, where it can be asked, spares building $_SERVER. */
static const char *variable(const char *name)
{
    if (sapi_module.getenv)
        return sapi_module.getenv(name, strlen(name));
    zend_is_auto_global_str(ZEND_STRL("_SERVER"));
    return string_in(TRACK_VARS_SERVER, name);
}

/* Loops over the guess, so that the token's length stays secret too. */
static bool equals_in_constant_time(const char *token, const char *guess)
{
    if (!guess)
        return false;
    size_t length = strlen(token), guess_length = strlen(guess);
    volatile size_t difference = length ^ guess_length;
    for (size_t i = 0; i < guess_length; i++)
        difference |= (unsigned char)(token[i % length] ^ guess[i]);
    return difference == 0;
}

bool request_has_token(const char *token)
{
    if (!token || !*token)
        return false;
    return equals_in_constant_time(token, variable("HTTP_X_XHPROF_TOKEN")) ||
           equals_in_constant_time(token, string_in(TRACK_VARS_COOKIE, "xhprof_token"));
}

static void put_member(struct buffer *json, const char *name, const char *value, size_t length)
{
    encode_json_string(json, name, strlen(name));
    buffer_append_byte(json, ':');
    encode_json_string(json, value, MIN(length, MAX_VALUE_LENGTH));
    buffer_append_byte(json, ',');
}

/* Up to any `?`: a query string may hold secrets. */
static void put_variable(struct buffer *json, const char *name, const char *cgi_name)
{
    const char *value = variable(cgi_name);
    if (value)
        put_member(json, name, value, strcspn(value, "?"));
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
