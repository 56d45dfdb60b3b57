#include "details/redis.h"

#include "details/arguments.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A longer word is more likely a token than a command or a kind of key. */
enum { MAX_WORD_LENGTH = 24 };

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words;
}

bool redis_sends_command(const zend_string *name)
{
    /* These, and the methods that begin with _, are about the client itself. */
    static const char *const local[] = {
        "connect",
        "pconnect",
        "open",
        "popen",
        "close",
        "isConnected",
        "pipeline",
        "getOption",
        "setOption",
        "getAuth",
        "getDBNum",
        "getHost",
        "getPort",
        "getMode",
        "getPersistentID",
        "getTimeout",
        "getReadTimeout",
        "clearLastError",
        "getLastError",
        "getTransferredBytes",
        "serverName",
        "serverVersion",
        "clearTransferredBytes",
        NULL,
    };
    const char *text = ZSTR_VAL(name);
    if (strncmp(text, ZEND_STRL("Redis::")) != 0 && strncmp(text, ZEND_STRL("RedisCluster::")) != 0)
        return false;
    const char *method = strrchr(text, ':') + 1;
    return *method != '_' && !is_one_of(method, local);
}

static void append_upper_case(struct buffer *name, const zend_string *word)
{
    for (const char *at = ZSTR_VAL(word); *at; at++)
        buffer_append_byte(name, (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at));
}

/* Nothing says which of a raw command's arguments are keys, so none is shown. */
static bool append_raw_command(struct buffer *name, const zend_execute_data *frame)
{
    /* RedisCluster takes the node first. */
    int position = zend_string_equals_literal(frame->func->common.scope->name, "Redis") ? 0 : 1;
    const zval *command = call_argument(frame, position, IS_STRING);
    if (!command || Z_STRLEN_P(command) == 0 || Z_STRLEN_P(command) > MAX_WORD_LENGTH ||
        strspn(Z_STRVAL_P(command), LETTERS "._") != Z_STRLEN_P(command))
        return false;
    append_upper_case(name, Z_STR_P(command));
    if (call_argument_of_any_type(frame, position + 1))
        buffer_append_text(name, " ?");
    return true;
}

static const zval *key_of(const zend_execute_data *frame)
{
    static const char *const key_parameters[] = {"key", "str_key", "key_or_keys", NULL};
    const zend_function *method = frame->func;
    bool takes_key = method->common.num_args > 0 &&
                     is_one_of(method->internal_function.arg_info[0].name, key_parameters);
    return takes_key ? call_argument(frame, 0, IS_STRING) : NULL;
}

bool redis_append_command(struct buffer *name, const zend_execute_data *frame, bool is_verbatim)
{
    const zend_string *method = frame->func->common.function_name;
    if (zend_string_equals_literal_ci(method, "rawCommand"))
        return append_raw_command(name, frame);
    append_upper_case(name, method);
    if (ZEND_CALL_NUM_ARGS(frame) == 0)
        return true;

    buffer_append_byte(name, ' ');
    const zval *key = key_of(frame);
    if (key && is_verbatim) {
        buffer_append_string(name, Z_STR_P(key));
        return true;
    }
    size_t word = key ? strspn(Z_STRVAL_P(key), LETTERS "_-") : 0;
    if (word > 0 && word <= MAX_WORD_LENGTH && Z_STRVAL_P(key)[word] == ':')
        buffer_append(name, Z_STRVAL_P(key), word + 1);
    buffer_append_byte(name, '?');
    return true;
}
