/* Usage: host SCRIPT URI...
 *
 * A server in miniature, on a thread-safe PHP's embed SAPI. Each URI gets a thread of that name,
 * which runs SCRIPT as a request for it. One more thread, "plain", never runs PHP.
 *
 *   REQUESTS=N   each thread serves so many, one after the other
 *   RENEW=thread each request gets a new thread
 *   RENEW=globals a thread gives its globals back after each request
 *   KEYS=N       takes so many pthread keys before PHP takes its own
 *   SAPI=NAME    goes by that name */
#define ZTS 1 /* also for the lint, which has the headers of the machine's PHP */
#include <sapi/embed/php_embed.h>

#include <main/php_variables.h>
#include <sys/prctl.h>

enum { MOST_ARGUMENTS = 256 };

static char *script;

static long setting(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static bool renews(const char *what)
{
    const char *value = getenv("RENEW");
    return value && strcmp(value, what) == 0;
}

static void register_variables(zval *server)
{
    if (SG(request_info).request_uri)
        php_register_variable("REQUEST_URI", SG(request_info).request_uri, server);
}

static void serve(char *uri)
{
    prctl(PR_SET_NAME, uri);
    ts_resource(0);
    SG(options) |= SAPI_OPTION_NO_CHDIR;
    SG(request_info).request_method = "GET";
    SG(request_info).request_uri = uri;
    SG(request_info).path_translated = script;
    if (php_request_startup() == FAILURE)
        exit(1);
    zend_file_handle file;
    zend_stream_init_filename(&file, script);
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
    php_request_shutdown(NULL);
}

static void *serve_once(void *uri)
{
    serve(uri);
    ts_free_thread();
    return NULL;
}

static void *work(void *uri)
{
    for (long left = setting("REQUESTS", 1); left > 0; left--) {
        pthread_t thread;
        if (renews("thread") && pthread_create(&thread, NULL, serve_once, uri) == 0)
            pthread_join(thread, NULL);
        else if (renews("globals") || left == 1)
            serve_once(uri);
        else
            serve(uri);
    }
    return NULL;
}

static void *stay_plain(void *name)
{
    prctl(PR_SET_NAME, name);
    for (;;)
        pause();
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_key_t key;
    pthread_t threads[MOST_ARGUMENTS];
    for (long left = setting("KEYS", 0); left > 0; left--)
        pthread_key_create(&key, NULL);
    script = argv[1];
    if (getenv("SAPI"))
        php_embed_module.name = getenv("SAPI");
    php_embed_module.register_server_variables = register_variables;
    if (argc < 3 || argc > MOST_ARGUMENTS || php_embed_init(0, NULL) == FAILURE)
        return 2;
    php_request_shutdown(NULL);

    pthread_create(&threads[0], NULL, stay_plain, "plain");
    for (int i = 2; i < argc; i++)
        pthread_create(&threads[i], NULL, work, argv[i]);
    for (int i = 2; i < argc; i++)
        pthread_join(threads[i], NULL);

    php_module_shutdown();
    sapi_shutdown();
    tsrm_shutdown();
    return 0;
}
