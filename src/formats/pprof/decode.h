/* From pprof's protocol buffer to a profile. */
#pragma once

#include "profile/profile.h"

/* Initialises `profile`, also on failure. `bytes` are not gzipped. */
struct error *pprof_decode(struct str bytes, struct profile *profile) MUST_USE;
