#include "push/server.h"

#include <errno.h>
#include <jansson.h>
#include <unistd.h>

#include "base/clock.h"
#include "push/endpoint.h"
#include "push/libcurl.h"

#define FIRST_BACKOFF_NS (250 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (10 * NS_PER_SECOND)

enum { LONGEST_REPLY = 64 << 10, LONGEST_QUOTE = 300, LONGEST_RETRY_AFTER_SECONDS = 3600 };

struct server {
    const struct protocol *protocol;
    struct endpoint endpoint;
    int64_t timeout_ns;

    CURL *curl;
    struct curl_slist *headers;
    char curl_error[CURL_ERROR_SIZE];
    struct buffer reply, trouble;

    int64_t backoff_ns;
    int64_t backoff_ends_ns, allowed_ns; /* when our own wait ends, and the server's */
};

static size_t on_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    buffer_append(reply, str_take((struct str){bytes, size * count}, LONGEST_REPLY - reply->size));
    return size * count;
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    struct cancellation *cancellation = context;
    return cancellation->requested(cancellation);
}

/* libcurl's defaults do the rest: it verifies certificates and follows no redirect. */
static void configure(struct server *server, const struct server_options *options)
{
    server->headers = libcurl.slist_append(NULL, "Content-Type: application/json");
    server->headers = libcurl.slist_append(server->headers, "Expect:");
    vector_each (header, &server->endpoint.headers)
        server->headers = libcurl.slist_append(server->headers, *header);

    CURL *curl = server->curl = libcurl.easy_init();
    libcurl.easy_setopt(curl, CURLOPT_URL, server->endpoint.url);
    libcurl.easy_setopt(curl, CURLOPT_HTTPHEADER, server->headers);
    libcurl.easy_setopt(curl, CURLOPT_USERAGENT, "xhstack/" XHSTACK_VERSION);
    libcurl.easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(options->timeout_ns / NS_PER_MS));
    libcurl.easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(curl, CURLOPT_ERRORBUFFER, server->curl_error);
    libcurl.easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_reply);
    libcurl.easy_setopt(curl, CURLOPT_WRITEDATA, &server->reply);
    libcurl.easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    libcurl.easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (options->ca_path) {
        libcurl.easy_setopt(curl, CURLOPT_CAINFO, options->ca_path);
        libcurl.easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

static struct error *find_endpoint(const struct server_options *options, struct endpoint *endpoint)
{
    if (options->ca_path && access(options->ca_path, R_OK) != 0)
        return error_errno(errno, "cannot read certificates from %s", options->ca_path);
    struct credentials credentials = {0};
    struct error *error = credentials_read(options->credentials_path, &credentials);
    if (!error)
        error = libcurl_load();
    if (!error)
        error = endpoint_init(endpoint, options->protocol, options->url, &credentials);
    credentials_deinit(&credentials);
    return error;
}

struct error *server_open(const struct server_options *options, struct server **result)
{
    struct server *server = xcalloc(1, sizeof *server);
    server->protocol = options->protocol;
    server->timeout_ns = options->timeout_ns;
    struct error *error = find_endpoint(options, &server->endpoint);
    if (error) {
        server_close(server);
        return error;
    }
    configure(server, options);
    *result = server;
    return NULL;
}

void server_close(struct server *server)
{
    if (!server)
        return;
    if (server->curl) {
        libcurl.easy_cleanup(server->curl);
        libcurl.slist_free_all(server->headers);
    }
    endpoint_deinit(&server->endpoint);
    buffer_deinit(&server->reply);
    buffer_deinit(&server->trouble);
    free(server);
}

const char *server_name(const struct server *server)
{
    return server->endpoint.name;
}

const char *server_trouble(struct server *server)
{
    return buffer_c_string(&server->trouble);
}

static enum verdict judge_failure(struct server *server, CURLcode code)
{
    struct buffer *trouble = &server->trouble;
    if (code == CURLE_OPERATION_TIMEDOUT) {
        buffer_printf(trouble, "no answer within %g s", (double)server->timeout_ns / NS_PER_SECOND);
        return VERDICT_TIMED_OUT;
    }
    long cause = 0;
    libcurl.easy_getinfo(server->curl, CURLINFO_OS_ERRNO, &cause);
    if (code == CURLE_COULDNT_CONNECT && cause) {
        buffer_printf(trouble, "cannot connect: %s", strerror((int)cause));
        return VERDICT_UNREACHABLE;
    }
    const char *words = server->curl_error[0] ? server->curl_error : libcurl.easy_strerror(code);
    endpoint_append_censored(&server->endpoint, trouble, str_of(words));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
        buffer_printf(trouble, "; for a private authority, give its PEM file with --ca-file");
        return VERDICT_DENIED;
    }
    return VERDICT_UNREACHABLE;
}

/* Both servers give their reason as {"message": …}. A proxy's error page isn't worth quoting. */
static void quote_reply(struct server *server, struct str lead)
{
    json_t *json = json_loads(buffer_c_string(&server->reply), 0, NULL);
    struct str words = json ? str_of(json_string_value(json_object_get(json, "message")))
                            : str_trim(buffer_str(&server->reply));
    if (words.size && words.data[0] != '<') {
        buffer_append(&server->trouble, lead);
        endpoint_append_censored(&server->endpoint, &server->trouble, words);
        server->trouble.size = str_take(buffer_str(&server->trouble), LONGEST_QUOTE).size;
    }
    json_decref(json);
}

/* Advice for the user, if the status means that our settings are wrong; otherwise NULL. */
static const char *advice_for(long status)
{
    if (status < 300)
        return "but without confirming that it stored the profile; check the URL";
    if (status < 400)
        return "a redirect, which is never followed; give the final URL";
    if (status == 401 || status == 403 || status == 407)
        return "access denied; check the credentials (see 'xhstack push --help')";
    if (status == 404 || status == 405)
        return "so the URL has no such service; check it";
    return NULL;
}

static enum verdict judge_reply(struct server *server)
{
    long status = 0;
    libcurl.easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2 && server->protocol->confirms(buffer_str(&server->reply)))
        return VERDICT_ACCEPTED;
    buffer_printf(&server->trouble, "it answered %ld", status);
    const char *advice = advice_for(status);
    if (advice) {
        buffer_printf(&server->trouble, ", %s", advice);
        /* XHGui also answers 401 to a body that it can't decode, and only its words tell. */
        if (status >= 400)
            quote_reply(server, STR("; it says: "));
        return VERDICT_DENIED;
    }
    quote_reply(server, STR(": "));
    if (status == 413)
        buffer_printf(&server->trouble, "; the profile is larger than its web server takes, so "
                                        "raise that limit (client_max_body_size in nginx)");
    if (status == 408 || status == 429 || status == 503)
        return VERDICT_BUSY;
    return status >= 500 ? VERDICT_FAILED : VERDICT_REFUSED;
}

/* Doubles the wait, and adds up to a quarter at random, so that many clients don't all retry at the
 * same moment. */
static void back_off(struct server *server)
{
    int64_t now = monotonic_ns(), doubled = 2 * server->backoff_ns;
    server->backoff_ns = !doubled                       ? FIRST_BACKOFF_NS
                         : doubled < LONGEST_BACKOFF_NS ? doubled
                                                        : LONGEST_BACKOFF_NS;
    int64_t jitter = (int64_t)(hash_bytes(&now, sizeof now) % (uint64_t)(server->backoff_ns / 4));
    server->backoff_ends_ns = now + server->backoff_ns + jitter;

    curl_off_t seconds = 0;
    libcurl.easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > LONGEST_RETRY_AFTER_SECONDS)
        seconds = LONGEST_RETRY_AFTER_SECONDS;
    if (seconds > 0)
        server->allowed_ns = now + seconds * NS_PER_SECOND;
}

enum verdict server_send(struct server *server, const struct parcel *parcel,
                         struct cancellation *cancellation)
{
    server->reply.size = server->trouble.size = 0;
    server->allowed_ns = monotonic_ns() + parcel->gap_ns;
    libcurl.easy_setopt(server->curl, CURLOPT_XFERINFODATA, cancellation);
    libcurl.easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)parcel->body.size);
    libcurl.easy_setopt(server->curl, CURLOPT_POSTFIELDS, parcel->body.data);
    CURLcode code = libcurl.easy_perform(server->curl);
    enum verdict verdict = code == CURLE_OK ? judge_reply(server) : judge_failure(server, code);
    if (verdict == VERDICT_ACCEPTED || verdict == VERDICT_REFUSED)
        server_reset_backoff(server);
    else
        back_off(server);
    return verdict;
}

int64_t server_ready_ns(const struct server *server)
{
    return server->allowed_ns > server->backoff_ends_ns ? server->allowed_ns
                                                        : server->backoff_ends_ns;
}

void server_reset_backoff(struct server *server)
{
    server->backoff_ns = server->backoff_ends_ns = 0;
}
