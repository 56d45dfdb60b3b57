#include "symbols/pages.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/vector.h"

enum { READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_NORESERVE };

static VECTOR(struct pages) mapped_files;
static struct sigaction earlier_action;
static size_t page_size;

/* The signal handler may take this too, since no thread touches a mapped file while it holds it. */
static atomic_flag is_locked = ATOMIC_FLAG_INIT;

static void lock(void)
{
    while (atomic_flag_test_and_set(&is_locked))
        sched_yield();
}

static void unlock(void)
{
    atomic_flag_clear(&is_locked);
}

static bool replace_with_zeroes(const void *address)
{
    vector_each (file, &mapped_files) {
        size_t offset = (uintptr_t)address - (uintptr_t)file->bytes;
        if (offset >= file->size)
            continue;
        offset -= offset % page_size;
        if (mmap(file->bytes + offset, file->size - offset, READ_WRITE,
                 PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return true;
    }
    return false;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    lock();
    bool is_mended = replace_with_zeroes(info->si_addr);
    unlock();
    if (is_mended)
        return;
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static void guard(const struct pages *file)
{
    if (mapped_files.count == 0) {
        page_size = (size_t)getpagesize();
        struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
        sigaction(SIGBUS, &action, &earlier_action);
    }
    vector_push(&mapped_files, *file);
}

static void stop_guarding(const struct pages *pages)
{
    vector_each (file, &mapped_files) {
        if (file->bytes != pages->bytes)
            continue;
        *file = mapped_files.items[--mapped_files.count];
        if (mapped_files.count == 0) {
            sigaction(SIGBUS, &earlier_action, NULL);
            vector_deinit(&mapped_files);
        }
        return;
    }
}

static bool map(int fd, int flags, size_t size, struct pages *pages)
{
    void *bytes = mmap(NULL, size, READ_WRITE, PRIVATE | flags, fd, 0);
    *pages = bytes == MAP_FAILED ? (struct pages){0} : (struct pages){bytes, size, size};
    return bytes != MAP_FAILED;
}

/* The count of blocks alone would also be low on a file system that compresses. */
static size_t stored_size(int fd, size_t size)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || (size_t)status.st_blocks >= size / S_BLKSIZE ||
        (size_t)lseek(fd, 0, SEEK_HOLE) >= size)
        return size;
    return (size_t)status.st_blocks * S_BLKSIZE;
}

bool pages_map_file(int fd, size_t size, struct pages *pages)
{
    if (!map(fd, 0, size, pages))
        return false;
    pages->stored_size = stored_size(fd, size);
    lock();
    guard(pages);
    unlock();
    return true;
}

bool pages_map_zeroes(size_t size, struct pages *pages)
{
    return map(-1, MAP_ANONYMOUS, size, pages);
}

void pages_unmap(struct pages *pages)
{
    if (pages->bytes) {
        lock();
        stop_guarding(pages);
        unlock();
        munmap(pages->bytes, pages->size);
    }
    *pages = (struct pages){0};
}
