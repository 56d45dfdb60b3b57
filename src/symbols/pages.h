/* Private, writable pages that hold a file or start as zeroes. A zeroed struct holds no pages.
 *
 * If the file is truncated while it is mapped, the lost part reads as zeroes and raises no SIGBUS.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct pages {
    char *bytes;
    size_t size;
    size_t stored_size; /* less than `size` if the file has holes */
};

/* `fd` may be closed afterwards. Both fail with errno set. */
bool pages_map_file(int fd, size_t size, struct pages *pages);
bool pages_map_zeroes(size_t size, struct pages *pages);

void pages_unmap(struct pages *pages);
