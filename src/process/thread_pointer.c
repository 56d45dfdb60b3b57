#include "process/thread_pointer.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

enum { DESCRIPTOR_ALIGNMENT = 64, SEARCHED_BYTES = 1024 };

/* glibc tells the kernel where each thread's list of robust mutexes is, and that list is a member
 * of the thread's descriptor. The descriptor's start is found by searching back from there. */
uint64_t thread_pointer_find(const struct arch *arch, pid_t tid, struct memory *memory)
{
    uint64_t list = 0, words[SEARCHED_BYTES / sizeof(uint64_t)];
    size_t list_size;
    if (syscall(SYS_get_robust_list, tid, &list, &list_size) != 0)
        return 0;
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
