#include "php/request.h"

#include "base/clock.h"
#include "php/fastcgi.h"

enum { LONGEST_METHOD = 32, LONGEST_PATH = 4096, LONGEST_URI = 8192 };

void request_text_deinit(struct request_text *text)
{
    buffer_deinit(&text->method);
    buffer_deinit(&text->script);
    buffer_deinit(&text->sent_uri);
    buffer_deinit(&text->shown_uri);
}

void request_hide_query(struct str uri, struct buffer *hidden)
{
    struct str path, query;
    if (!str_cut(uri, STR("?"), &path, &query)) {
        buffer_append(hidden, uri);
        return;
    }
    buffer_append(hidden, path);
    for (char separator = '?'; query.size; separator = '&') {
        struct str value = str_next(&query, '&'), name, rest;
        buffer_append_byte(hidden, separator);
        /* A bare token in base64 may end in "==", which doesn't make it a name. */
        if (str_cut(value, STR("="), &name, &rest) && !str_equal(rest, STR("="))) {
            value = rest;
            buffer_append(hidden, name);
            buffer_append_byte(hidden, '=');
        }
        if (value.size)
            buffer_append(hidden, STR("***"));
    }
}

static struct str read_text(struct read_cache *reads, uint64_t address, size_t limit,
                            struct buffer *text)
{
    text->size = 0;
    reads->failed = false;
    if (address)
        read_c_string(reads, address, limit, text);
    return reads->failed ? STR("") : buffer_str(text);
}

static bool is_method(struct str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ' ' || text.data[i] > '~')
            return false;
    return text.size < LONGEST_METHOD;
}

/* Apache tells PHP only the URI after rewriting. The URI that the client sent is in the request
 * line, which has been the seventh pointer of Apache's request_rec since Apache 2.0. */
static struct str read_apache_uri(struct read_cache *reads, uint64_t context, struct buffer *text)
{
    enum { CONTEXT_REQUEST = 8, REQUEST_LINE = 48 };
    uint64_t address = read_u64(reads, read_u64(reads, context + CONTEXT_REQUEST) + REQUEST_LINE);
    struct str line = read_text(reads, address, LONGEST_URI, text);
    struct str method = str_next(&line, ' '), uri = str_next(&line, ' ');
    bool sound = is_method(method) &&
                 (str_starts_with(line, STR("HTTP/")) || (text->size == LONGEST_URI && !line.size));
    return sound ? uri : STR("");
}

static struct str read_uri(const struct vm_copy *vm, struct buffer *text)
{
    struct read_cache *reads = vm->reads;
    uint64_t context = vm->request.context;
    text->size = 0;
    switch (vm->build->server) {
    case SERVER_FASTCGI:
        if (fastcgi_read_variable(reads, context, STR("REQUEST_URI"), LONGEST_URI, text))
            return buffer_str(text);
        break;
    case SERVER_APACHE:
        return read_apache_uri(reads, context, text);
    case SERVER_BUILT_IN:
    case SERVER_EMBEDDED:
    case SERVER_FRANKENPHP:
        return read_text(reads, vm->request.uri, LONGEST_URI, text);
    case SERVER_OTHER:
        break;
    }
    return STR("");
}

void request_read(const struct vm_copy *vm, bool show_query, struct request_text *text,
                  struct php_request *request)
{
    const struct request_globals *globals = &vm->request;
    struct read_cache *reads = vm->reads;
    /* What FrankenPHP keeps there is CGI's PATH_TRANSLATED, which is not the script. */
    uint64_t script = vm->build->server == SERVER_FRANKENPHP ? 0 : globals->script;
    if (script)
        read_cache_prefetch(reads, script, 1);
    struct str method = read_text(reads, globals->method, LONGEST_METHOD, &text->method);
    *request = (struct php_request){
        .method = is_method(method) ? method : STR(""),
        .script = read_text(reads, script, LONGEST_PATH, &text->script),
        .uri = read_uri(vm, &text->sent_uri),
        .start_ns = (int64_t)(globals->time * 1e6) * NS_PER_US,
    };
    struct str rest = request->uri;
    request->path = str_next(&rest, '?');
    if (!show_query) {
        text->shown_uri.size = 0;
        request_hide_query(request->uri, &text->shown_uri);
        request->uri = buffer_str(&text->shown_uri);
    }
}
