/* From the graph of a heap to a tree of holders, as profile/holders.h describes it. */
#pragma once

#include "php/heap/graph.h"
#include "php/values/reader.h"
#include "profile/profile.h"

/* Adds the samples, and returns the sum of their bytes. */
uint64_t paths_to_profile(struct graph *graph, const struct value_reader *reader,
                          struct profile *profile);
