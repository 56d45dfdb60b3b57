#include "base/random.h"

#include "base/clock.h"

#include <unistd.h>

/* SplitMix64 of the time and the process id. It keeps no state, because every worker forked from
 * one parent would inherit the same state, and so draw the same numbers. */
uint64_t random_bits(void)
{
    uint64_t bits = (uint64_t)clock_ns(CLOCK_MONOTONIC) + getpid() * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}
