/* The functions that PHP programs call. xhprof.stub.php describes them. */
#pragma once

#include "base/compat.h"

extern const zend_function_entry api_functions[];
