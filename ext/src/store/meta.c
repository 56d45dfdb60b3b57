#include "store/meta.h"

#include "base/request.h"
#include "store/encoding.h"

#include <SAPI.h>

enum { MAX_VALUE_LENGTH = 2048 };

static void put_member(struct buffer *json, const char *name, const char *value, size_t length)
{
    encode_json_string(json, name, strlen(name));
    buffer_append_byte(json, ':');
    encode_json_string(json, value, MIN(length, MAX_VALUE_LENGTH));
    buffer_append_byte(json, ',');
}

/* The value is cut at the first `?`, because a query string may hold secrets. */
static void put_variable(struct buffer *json, const char *name, const char *cgi_name)
{
    const char *value = request_variable(cgi_name);
    if (value)
        put_member(json, name, value, strcspn(value, "?"));
}

void meta_begin(struct buffer *json)
{
    const char *method = SG(request_info).request_method;
    const char *script = SG(request_info).path_translated;
    if (!script)
        script = "";
    buffer_append_byte(json, '{');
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

void meta_finish(struct buffer *json, const struct profile *profile)
{
    char text[128];
    int64_t start_us = profile->start_ns / NS_PER_US;
    if (profile->interval_ns) {
        buffer_append_text(json, "\"sampling_interval_us\":");
        buffer_append_integer(json, profile->interval_ns / NS_PER_US);
        buffer_append_byte(json, ',');
    }
    snprintf(text, sizeof text, "\"time\":%" PRId64 ".%06d,\"duration_us\":%" PRId64 "}\n",
             start_us / US_PER_S, (int)(start_us % US_PER_S), profile->duration_ns / NS_PER_US);
    buffer_append_text(json, text);
}
