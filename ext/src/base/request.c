#include "base/request.h"

#include <SAPI.h>

static const char *string_in(int superglobal, const char *name)
{
    const zval *array = &PG(http_globals)[superglobal];
    if (Z_TYPE_P(array) != IS_ARRAY)
        return NULL;
    const zval *value = zend_hash_str_find(Z_ARRVAL_P(array), name, strlen(name));
    return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

/* Asks the server if it can be asked, which is cheaper than having PHP build $_SERVER. FrankenPHP
 * would answer from the environment of its process. */
const char *request_variable(const char *name)
{
    if (sapi_module.getenv && strcmp(sapi_module.name, "frankenphp") != 0)
        return sapi_module.getenv(name, strlen(name));
    zend_is_auto_global_str(ZEND_STRL("_SERVER"));
    return string_in(TRACK_VARS_SERVER, name);
}

/* Loops over the guess rather than the token, so that the time taken does not reveal the token's
 * length either. */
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
    return equals_in_constant_time(token, request_variable("HTTP_X_XHPROF_TOKEN")) ||
           equals_in_constant_time(token, string_in(TRACK_VARS_COOKIE, "xhprof_token"));
}

const char *request_wanted_mode(void)
{
    const char *mode = request_variable("HTTP_X_XHPROF_MODE");
    return mode ? mode : string_in(TRACK_VARS_COOKIE, "xhprof_mode");
}

void request_announce_run(const char *id)
{
    if (SG(headers_sent) || !SG(request_info).request_method)
        return;
    char line[64];
    int length = snprintf(line, sizeof line, "X-Xhprof-Run: %s", id);
    sapi_header_op(SAPI_HEADER_ADD, &(sapi_header_line){.line = line, .line_len = length});
}
