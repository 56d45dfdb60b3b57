#include "push/libcurl.h"

#include <dlfcn.h>

struct libcurl libcurl;

struct error *libcurl_load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        library = dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    if (!library)
        return error_new("sending needs libcurl, which can't be loaded (%s); install libcurl4",
                         dlerror());
#define LOAD(name)                                \
    libcurl.name = dlsym(library, "curl_" #name); \
    if (!libcurl.name)                            \
        return error_new("this libcurl lacks curl_" #name "; install version 7.66 or later");
    LIBCURL_FUNCTIONS(LOAD)
#undef LOAD
    return NULL;
}
