/* The profiles in a folder, and the notes that the extension leaves beside them. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Added to a run file's name, it names the file that describes the run's request. */
#define META_SUFFIX ".meta"

/* All zeroes is empty. */
typedef VECTOR(char *) path_list;

void path_list_deinit(path_list *paths);

/* Adds the paths of the folder's regular files, sorted, less dot files and ".meta" files.
 * Whether each is a profile shows when it is read: see FORMAT_FOREIGN. */
struct error *directory_list_profiles(const char *folder, path_list *paths) MUST_USE;
