#include "details/urls.h"

#include "base/builtins.h"
#include "details/redact.h"

enum {
    CURLINFO_EFFECTIVE_URL = 0x100001,
    /* Of a multi handle's transfers: how many are looked at, and how many URLs are shown. */
    MAX_HANDLES = 32,
    MAX_URLS = 4,
};

static void append_url(struct buffer *name, const zend_string *url, bool is_verbatim)
{
    if (is_verbatim)
        buffer_append_string(name, url);
    else
        redact_url(name, ZSTR_VAL(url), ZSTR_LEN(url));
}

bool urls_append_stream(struct buffer *name, const zval *path, bool is_verbatim)
{
    static const char *const schemes[] = {"http://", "https://", "ftp://", "ftps://"};
    for (size_t i = 0; path && i < sizeof schemes / sizeof *schemes; i++) {
        if (strncasecmp(Z_STRVAL_P(path), schemes[i], strlen(schemes[i])) == 0) {
            append_url(name, Z_STR_P(path), is_verbatim);
            return true;
        }
    }
    return false;
}

static bool is_instance(const zval *value, const char *class)
{
    return value && Z_TYPE_P(value) == IS_OBJECT &&
           strcmp(ZSTR_VAL(Z_OBJCE_P(value)->name), class) == 0 &&
           Z_OBJCE_P(value)->type == ZEND_INTERNAL_CLASS;
}

/* The curl extension keeps its handles private, so only curl_getinfo() can read the URL. */
static bool append_easy(struct buffer *name, const zval *handle, bool is_verbatim)
{
    zend_function *getinfo = builtins_find(NULL, "curl_getinfo");
    if (!is_instance(handle, "CurlHandle") || !getinfo)
        return false;
    zval url, arguments[2] = {*handle};
    ZVAL_LONG(&arguments[1], CURLINFO_EFFECTIVE_URL);
    builtins_call_unobserved(getinfo, arguments, 2, &url);
    bool found = Z_TYPE(url) == IS_STRING && Z_STRLEN(url) > 0;
    if (found)
        append_url(name, Z_STR(url), is_verbatim);
    zval_ptr_dtor(&url);
    return found;
}

/* A multi handle lists its easy handles only to the garbage collector, so this asks as that does.
 */
static bool append_multi(struct buffer *name, zend_object *multi, bool is_verbatim)
{
    zval *handles = NULL;
    int count = 0;
    multi->handlers->get_gc(multi, &handles, &count);

    HashTable shown;
    zend_hash_init(&shown, 0, NULL, NULL, true);
    struct buffer url = {0};
    size_t start = name->length;
    bool has_more = count > MAX_HANDLES;
    for (int i = 0; i < MIN(count, MAX_HANDLES); i++) {
        url.length = 0;
        if (!append_easy(&url, &handles[i], is_verbatim) ||
            !zend_hash_str_add_empty_element(&shown, url.bytes, url.length))
            continue;
        if (zend_hash_num_elements(&shown) > MAX_URLS) {
            has_more = true;
            break;
        }
        if (name->length > start)
            buffer_append_text(name, ", ");
        buffer_append(name, url.bytes, url.length);
    }
    buffer_deinit(&url);
    zend_hash_destroy(&shown);
    if (name->length > start && has_more)
        buffer_append_text(name, ", ...");
    return name->length > start;
}

bool urls_append_curl(struct buffer *name, const zval *handle, bool is_verbatim)
{
    return is_instance(handle, "CurlMultiHandle") ? append_multi(name, Z_OBJ_P(handle), is_verbatim)
                                                  : append_easy(name, handle, is_verbatim);
}
