#include "base/interrupted.h"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

struct code_range {
    uintptr_t start, end;
};

/* The program counter, and the register that holds a system call's result. */
struct registers {
    uintptr_t pc;
    intptr_t result;
};

static struct code_range extension, allocator, system_calls;

static bool holds(struct code_range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

/* Widens a range that starts at an address to the segment around that address. */
static int widen_to_segment(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct code_range *range = argument;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + header->p_vaddr;
        struct code_range segment = {start, start + header->p_memsz};
        if (header->p_type == PT_LOAD && holds(segment, range->start)) {
            *range = segment;
            return 1;
        }
    }
    return 0;
}

static struct code_range segment_of(uintptr_t function)
{
    struct code_range range = {function, function + 1};
    dl_iterate_phdr(widen_to_segment, &range);
    return range;
}

void interrupted_prepare(void)
{
    if (extension.end)
        return;
    extension = segment_of((uintptr_t)interrupted_prepare);
    allocator = segment_of((uintptr_t)malloc);
    /* Any function of libc will do, if no other library replaces it. */
    system_calls = segment_of((uintptr_t)getloadavg);
}

static struct registers registers_of(const ucontext_t *context)
{
    if (!context)
        return (struct registers){0};
#if defined(__x86_64__)
    return (struct registers){context->uc_mcontext.gregs[REG_RIP],
                              context->uc_mcontext.gregs[REG_RAX]};
#elif defined(__aarch64__)
    return (struct registers){context->uc_mcontext.pc, (intptr_t)context->uc_mcontext.regs[0]};
#else
    return (struct registers){0};
#endif
}

bool interrupted_a_wait(const void *context)
{
    struct registers registers = registers_of(context);
    return registers.result == -EINTR && holds(system_calls, registers.pc);
}

bool interrupted_a_system_call(const void *context)
{
    struct registers registers = registers_of(context);
    return registers.result == 0 && holds(system_calls, registers.pc);
}

bool interrupted_own_work(const void *context)
{
    uintptr_t pc = registers_of(context).pc;
    return !pc || holds(extension, pc) || holds(allocator, pc);
}
