/* A libFuzzer target for all that `dump --core` does before it prints. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dump/dump.h"
#include "fuzzer.h"

enum { MOST_TRIES = 1000, NEIGHBOURS = 32, HEADERS_SIZE = 1024 };

/* A core is mostly zeroes that nothing reads, so this aims at its headers or near other bytes. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (size < HEADERS_SIZE || rand_r(&seed) % 64 == 0)
        return LLVMFuzzerMutate(data, size, room);
    size_t reach = rand_r(&seed) % 4 ? size - NEIGHBOURS : HEADERS_SIZE - NEIGHBOURS, start = 0;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        start = (size_t)rand_r(&seed) % reach;
        if (data[start + NEIGHBOURS / 2])
            break;
    }
    mutate_in_place(data + start, NEIGHBOURS, &seed);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("core", 0);
    ssize_t written = write(fd, data, size);
    assert(written == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct dump dump;
    bool incomplete;
    error_free(dump_core(path, NULL, &(struct inspect_options){0}, NULL, &dump, &incomplete));
    dump_deinit(&dump);
    close(fd);
    return 0;
}
