/* A module that is called xhprof but is not ours, as PECL's is. */
#include <php.h>

static zend_module_entry other_module_entry = {
    STANDARD_MODULE_HEADER,     "xhprof", NULL, NULL, NULL, NULL, NULL, NULL, "2.3.10",
    STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(other)
