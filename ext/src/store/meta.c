#include "store/meta.h"

#include "base/request.h"
#include "store/encoding.h"

#include <SAPI.h>
#include <ext/standard/url.h>
#include <unistd.h>

enum { MAX_QUERY_KEYS = 64, MAX_QUERY_KEY_LENGTH = 128 };

/* The value is cut at the first `?`, because a query string may hold secrets. */
static void note_variable(struct meta *meta, const char *name, const char *cgi_name)
{
    const char *value = request_variable(cgi_name);
    if (value)
        labels_set(&meta->request, name, value, strcspn(value, "?"));
}

/* The length of a parameter's key, less any [index]. It is 0 for a parameter without a name, which
 * may be a secret itself: `?c2VjcmV0`, or `?c2VjcmV0IQ==`. */
static size_t decode_key(const char *parameter, size_t length, char key[MAX_QUERY_KEY_LENGTH + 1])
{
    size_t key_length = strcspn(parameter, "=&");
    bool is_padding = key_length + 2 == length && parameter[key_length + 1] == '=';
    if (key_length == length || is_padding)
        return 0;
    key_length = MIN(key_length, MAX_QUERY_KEY_LENGTH);
    memcpy(key, parameter, key_length);
    key[key_length] = '\0';
    php_url_decode(key, key_length);
    return strcspn(key, "[");
}

static void note_query_keys(struct buffer *keys, const char *query)
{
    HashTable seen;
    zend_hash_init(&seen, 0, NULL, NULL, true);
    while (*query && zend_hash_num_elements(&seen) < MAX_QUERY_KEYS) {
        char key[MAX_QUERY_KEY_LENGTH + 1];
        size_t length = strcspn(query, "&"), key_length = decode_key(query, length, key);
        if (key_length > 0 && zend_hash_str_add_empty_element(&seen, key, key_length)) {
            if (keys->length > 0)
                buffer_append_byte(keys, ',');
            encode_json_string(keys, key, key_length);
        }
        query += length + (query[length] == '&');
    }
    zend_hash_destroy(&seen);
}

void meta_init(struct meta *meta)
{
    const char *method = SG(request_info).request_method;
    const char *script = SG(request_info).path_translated;
    if (!script)
        script = "";
    meta->is_web = method;
    if (method) {
        labels_set(&meta->request, "method", method, strlen(method));
        note_variable(meta, "path", "REQUEST_URI");
        note_variable(meta, "host", "HTTP_HOST");
        if (SG(request_info).query_string)
            note_query_keys(&meta->query_keys, SG(request_info).query_string);
    } else {
        labels_set(&meta->request, "method", ZEND_STRL("CLI"));
        labels_set(&meta->request, "path", script, strlen(script));
    }
    labels_set(&meta->request, "script", script, strlen(script));
}

void meta_deinit(struct meta *meta)
{
    labels_clear(&meta->request);
    labels_clear(&meta->labels);
    buffer_deinit(&meta->query_keys);
}

static void put_labels(struct buffer *json, const struct labels *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        const struct label *label = &labels->items[i];
        if (i > 0)
            buffer_append_byte(json, ',');
        encode_json_string(json, ZSTR_VAL(label->key), ZSTR_LEN(label->key));
        buffer_append_byte(json, ':');
        encode_json_string(json, ZSTR_VAL(label->value), ZSTR_LEN(label->value));
    }
}

/* Appends a member that follows another. */
static void put_member(struct buffer *json, const char *name, const char *raw_value)
{
    buffer_append_text(json, ",\"");
    buffer_append_text(json, name);
    buffer_append_text(json, "\":");
    buffer_append_text(json, raw_value);
}

static void put_number(struct buffer *json, const char *name, int64_t value)
{
    put_member(json, name, "");
    buffer_append_integer(json, value);
}

/* The response's status, or the exit status on the command line. A killed process has neither. */
static void put_outcome(struct buffer *json, bool is_web, struct outcome outcome)
{
    int response = SG(sapi_headers).http_response_code;
    if (is_web && (!outcome.is_killed || SG(headers_sent)))
        put_number(json, "status", response ? response : 200);
    else if (!is_web && !outcome.is_killed && !outcome.goes_on)
        put_number(json, "status", EG(exit_status));
    if (outcome.signal)
        put_number(json, "signal", outcome.signal);
    put_member(json, "fatal", outcome.is_fatal ? "true" : "false");
    if (outcome.is_out_of_memory)
        put_member(json, "out_of_memory", "true");
}

static const char *quoted_mode(const struct profile *profile)
{
    if (profile->has_allocations)
        return "\"allocations\"";
    return profile->interval_ns ? "\"sample\"" : "\"trace\"";
}

void meta_encode(const struct meta *meta, const struct profile *profile, struct outcome outcome,
                 struct buffer *json)
{
    buffer_append_byte(json, '{');
    put_labels(json, &meta->request);
    put_member(json, "mode", quoted_mode(profile));
    if (profile->interval_ns)
        put_number(json, "sampling_interval_us", profile->interval_ns / NS_PER_US);

    char time[32];
    int64_t start_us = profile->start_ns / NS_PER_US;
    snprintf(time, sizeof time, "%" PRId64 ".%06d", start_us / US_PER_S,
             (int)(start_us % US_PER_S));
    put_member(json, "time", time);
    put_number(json, "duration_us", profile->duration_ns / NS_PER_US);
    put_number(json, "pid", getpid());
    put_outcome(json, meta->is_web, outcome);
    put_number(json, "peak_memory", (int64_t)zend_memory_peak_usage(false));

    put_member(json, "query_keys", "[");
    if (meta->query_keys.length > 0)
        buffer_append(json, meta->query_keys.bytes, meta->query_keys.length);
    buffer_append_byte(json, ']');
    put_member(json, "labels", "{");
    put_labels(json, &meta->labels);
    buffer_append_text(json, "}}\n");
}
