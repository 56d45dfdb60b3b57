#include "push/libcurl.h"

#include "base/library.h"

struct libcurl libcurl;

struct error *libcurl_load(void)
{
#define ENTRY(name) {"curl_" #name, &libcurl.name},
    static const struct library_function functions[] = {LIBCURL_FUNCTIONS(ENTRY)};
#undef ENTRY
    struct error *error =
        library_load("libcurl.so.4", "libcurl4", functions, ARRAY_SIZE(functions));
    if (!error)
        return NULL;
    struct error *other =
        library_load("libcurl-gnutls.so.4", "libcurl4", functions, ARRAY_SIZE(functions));
    if (!other) {
        error_free(error);
        return NULL;
    }
    error_free(other);
    return error_context(error, "sending needs libcurl 7.66 or later");
}
