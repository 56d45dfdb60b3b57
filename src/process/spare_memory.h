#pragma once

#include <stdint.h>

/* How many more bytes xhstack can use without making the kernel kill something, on the machine or
 * in its cgroup, which the target may share. UINT64_MAX if that isn't known. */
uint64_t spare_memory(void);
