/* Deletes the oldest runs in a folder to make room for a new one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A run's id is this many hexadecimal digits, and ids sort by time. */
enum { RUN_ID_LENGTH = 25 };

/* Deletes runs until `needed` more bytes fit under `limit`, and sets `used` to the bytes left in
 * the folder. Only files that are named as automatic runs are deleted. Fails, and deletes nothing,
 * if deleting all of those would not be enough. */
bool rotation_make_room(int folder, int64_t limit, int64_t needed, int64_t *used);
