#include "process/thread_pointer.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/musl_threads.h"

enum { DESCRIPTOR_ALIGNMENT = 64, SEARCHED_BYTES = 1024, LARGEST_DESCRIPTOR = 4096 };

/* The list's second word, in glibc: from a mutex's link to its futex. */
enum { GLIBC_FUTEX_OFFSET = -32 };

/* glibc tells the kernel where each thread's list of robust mutexes is, and that list is a member
 * of the thread's descriptor. The descriptor's start is found by searching back from there. */
uint64_t thread_pointer_find(const struct arch *arch, pid_t tid, struct memory *memory)
{
    uint64_t list = 0, words[SEARCHED_BYTES / sizeof(uint64_t)];
    size_t list_size;
    if (syscall(SYS_get_robust_list, tid, &list, &list_size) != 0)
        return 0;
    if (!arch->is_thread_descriptor)
        return memory_read(memory, list, 2 * sizeof *words, words) &&
                       (int64_t)words[1] == GLIBC_FUTEX_OFFSET
                   ? list - arch->robust_list_offset
                   : 0;
    uint64_t start = list - list % DESCRIPTOR_ALIGNMENT - sizeof words;
    if (!memory_read(memory, start, sizeof words, words))
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(words); i += DESCRIPTOR_ALIGNMENT / sizeof *words) {
        uint64_t address = start + i * sizeof *words;
        if (arch->is_thread_descriptor(&words[i], address))
            return address;
    }
    return 0;
}

/* The descriptor's size changes with glibc's version, but its start doesn't. In a container the
 * thread knows itself by another id, so a list that is empty, and leads to itself, will also do. */
uint64_t thread_pointer_below(const struct arch *arch, uint64_t tls, pid_t tid,
                              struct memory *memory)
{
    struct {
        int32_t tid, unused;
        uint64_t previous, list;
        int64_t futex_offset;
    } part;
    for (uint64_t list = tls - sizeof part;
         tls - list < LARGEST_DESCRIPTOR &&
         memory_read(memory, list - offsetof(typeof(part), list), sizeof part, &part);
         list -= sizeof list)
        if (part.futex_offset == GLIBC_FUTEX_OFFSET && (part.tid == tid || part.list == list))
            return list - arch->robust_list_offset;
    return musl_descriptor_below(memory, tls);
}
