/* Finding the profiles in a folder. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* The extension describes a run's request in a file beside the run. Its name is the run file's name
 * plus this suffix. */
#define META_SUFFIX ".meta"

/* All zeroes is empty. */
typedef VECTOR(char *) path_list;

void path_list_deinit(path_list *paths);

/* Adds the paths of the folder's regular files in sorted order, except hidden files and ".meta"
 * files. Whether a file really is a profile shows only when it is read: see FORMAT_FOREIGN. */
struct error *directory_list_profiles(const char *folder, path_list *paths) MUST_USE;
