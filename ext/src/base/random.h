#pragma once

#include <stdint.h>

/* 64 bits that are good enough for picking requests and naming files, but not for secrets. It does
 * not use PHP's generators, so the program's own random numbers stay as they would be. */
uint64_t random_bits(void);
