#include "push/endpoint.h"

#include "push/base64.h"
#include "push/libcurl.h"

void endpoint_deinit(struct endpoint *endpoint)
{
    vector_deinit(&endpoint->headers);
    vector_deinit(&endpoint->secrets);
    arena_deinit(&endpoint->arena);
}

/* Empty if the URL has no such part. The result is NUL-terminated. */
static struct str url_part(struct endpoint *endpoint, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    libcurl.url_get(url, part, &text, flags);
    struct str copy = arena_str(&endpoint->arena, str_of(text));
    libcurl.free(text);
    return copy;
}

static void add_secret(struct endpoint *endpoint, struct str secret)
{
    if (secret.size)
        vector_push(&endpoint->secrets, arena_str(&endpoint->arena, secret));
}

static void add_header(struct endpoint *endpoint, const char *start, const char *value)
{
    vector_push(&endpoint->headers, arena_printf(&endpoint->arena, "%s%s", start, value).data);
}

/* Moves a user and password out of the URL, unless the credentials have their own. */
static bool add_basic_auth(struct endpoint *endpoint, CURLU *url,
                           const struct credentials *credentials)
{
    struct str user = credentials->user ? str_of(credentials->user)
                                        : url_part(endpoint, url, CURLUPART_USER, CURLU_URLDECODE);
    struct str password = credentials->password
                              ? str_of(credentials->password)
                              : url_part(endpoint, url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    libcurl.url_set(url, CURLUPART_USER, NULL, 0);
    libcurl.url_set(url, CURLUPART_PASSWORD, NULL, 0);
    if (!user.size && !password.size)
        return false;
    struct buffer encoded = {0};
    base64_append(&encoded,
                  arena_printf(&endpoint->arena, "%.*s:%.*s", STR_ARG(user), STR_ARG(password)));
    add_header(endpoint, "Authorization: Basic ", buffer_c_string(&encoded));
    add_secret(endpoint, buffer_str(&encoded));
    add_secret(endpoint, password.size ? password : user);
    buffer_deinit(&encoded);
    return true;
}

static void add_query_secrets(struct endpoint *endpoint, struct str query)
{
    while (query.size) {
        struct str parameter = str_next(&query, '&');
        str_next(&parameter, '=');
        add_secret(endpoint, parameter);
    }
}

static struct error *add_credentials(struct endpoint *endpoint, const struct protocol *protocol,
                                     CURLU *url, const struct credentials *credentials)
{
    bool has_basic_auth = add_basic_auth(endpoint, url, credentials);
    if (credentials->tenant)
        add_header(endpoint, "X-Scope-OrgID: ", credentials->tenant);
    if (credentials->token && protocol->token_parameter) {
        struct str parameter =
            arena_printf(&endpoint->arena, "%s=%s", protocol->token_parameter, credentials->token);
        libcurl.url_set(url, CURLUPART_QUERY, parameter.data, CURLU_APPENDQUERY | CURLU_URLENCODE);
    } else if (credentials->token && has_basic_auth) {
        return error_new("%s takes a token or a user and password, and both are set; remove one",
                         protocol->name);
    } else if (credentials->token) {
        add_header(endpoint, "Authorization: Bearer ", credentials->token);
    }
    add_secret(endpoint, str_of(credentials->token));
    add_query_secrets(endpoint, url_part(endpoint, url, CURLUPART_QUERY, 0));
    add_query_secrets(endpoint, url_part(endpoint, url, CURLUPART_QUERY, CURLU_URLDECODE));
    return NULL;
}

static void set_path(struct endpoint *endpoint, CURLU *url, struct str base, const char *rest)
{
    libcurl.url_set(url, CURLUPART_PATH,
                    arena_printf(&endpoint->arena, "%.*s%s", STR_ARG(base), rest).data, 0);
}

static void finish_urls(struct endpoint *endpoint, const struct protocol *protocol, CURLU *url)
{
    struct str base = url_part(endpoint, url, CURLUPART_PATH, 0);
    while (str_ends_with(base, STR("/")))
        base.size--;
    if (str_ends_with(base, str_of(protocol->path)))
        base.size -= strlen(protocol->path);
    libcurl.url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    set_path(endpoint, url, base, protocol->path);
    endpoint->url = url_part(endpoint, url, CURLUPART_URL, 0).data;

    libcurl.url_set(url, CURLUPART_QUERY, NULL, 0);
    set_path(endpoint, url, base, "/");
    struct str name = url_part(endpoint, url, CURLUPART_URL, 0);
    endpoint->name = arena_str(&endpoint->arena, str_take(name, name.size - 1)).data;
}

/* An "@" after the host means that a "/", "?" or "#" in the password was parsed as the end of the
 * host. The rest of the password would then be sent to the wrong host. */
static bool has_stray_at(const char *url)
{
    const char *slashes = strstr(url, "//"), *host = slashes ? slashes + 2 : url;
    return strchr(host + strcspn(host, "/?#"), '@');
}

static bool parse_url(struct endpoint *endpoint, const char *text, CURLU *url)
{
    if (libcurl.url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
        return false;
    struct str scheme = url_part(endpoint, url, CURLUPART_SCHEME, 0);
    return !has_stray_at(text) &&
           (str_equal(scheme, STR("http")) || str_equal(scheme, STR("https")));
}

struct error *endpoint_init(struct endpoint *endpoint, const struct protocol *protocol,
                            const char *url, const struct credentials *credentials)
{
    *endpoint = (struct endpoint){0};
    CURLU *parts = libcurl.url();
    /* The error doesn't quote the URL: we can't remove the password from what we can't parse. */
    struct error *error =
        parse_url(endpoint, url, parts)
            ? add_credentials(endpoint, protocol, parts, credentials)
            : error_new("the URL for %s is not valid; write it as http://HOST[:PORT][/PATH], or "
                        "with https://, and any @ / ? # in a password as %%40 %%2F %%3F %%23",
                        protocol->name);
    if (!error)
        finish_urls(endpoint, protocol, parts);
    libcurl.url_cleanup(parts);
    return error;
}

void endpoint_append_censored(const struct endpoint *endpoint, struct buffer *buffer,
                              struct str text)
{
    while (text.size) {
        size_t longest = 0;
        vector_each (secret, &endpoint->secrets)
            if (secret->size > longest && str_starts_with(text, *secret))
                longest = secret->size;
        buffer_append(buffer, longest ? STR("***") : str_take(text, 1));
        text = str_drop(text, longest ? longest : 1);
    }
}
