#include "arch/arch.h"

#include <byteswap.h>
#include <elf.h>
#include <errno.h>

#include "base/cursor.h"

static const struct arch *const supported[] = {&arch_x86_64, &arch_aarch64};
#define SUPPORTED_NAMES "only x86-64 and aarch64 are supported"

const struct arch *arch_of_host(void)
{
#if defined(__x86_64__)
    return &arch_x86_64;
#elif defined(__aarch64__)
    return &arch_aarch64;
#else
#error "xhstack runs only on x86-64 and aarch64"
#endif
}

static const char *machine_name(unsigned machine, bool is_64_bit)
{
    switch (machine) {
    case EM_X86_64:
        return is_64_bit ? "big-endian x86-64" : "32-bit x86-64 (x32)";
    case EM_386:
        return "32-bit x86 (i386)";
    case EM_AARCH64:
        return is_64_bit ? "big-endian aarch64" : "32-bit aarch64 (ILP32)";
    case EM_ARM:
        return "32-bit ARM";
    case EM_RISCV:
        return "RISC-V";
    case EM_PPC:
    case EM_PPC64:
        return "PowerPC";
    case EM_S390:
        return "IBM Z (s390)";
    case EM_MIPS:
        return "MIPS";
    case EM_SPARCV9:
        return "SPARC";
    default:
        return NULL;
    }
}

struct error *arch_of_elf(const void *header, size_t size, const struct arch **arch)
{
    struct cursor cursor = cursor_over(header, size);
    struct str ident = cursor_bytes(&cursor, EI_NIDENT);
    cursor_read(&cursor, Elf64_Half);
    Elf64_Half machine = cursor_read(&cursor, Elf64_Half);
    if (cursor.overrun || !str_starts_with(ident, STR(ELFMAG)))
        return error_coded(ENOEXEC, "it is not in the ELF format");

    bool is_64_bit = ident.data[EI_CLASS] == ELFCLASS64;
    bool is_big_endian = ident.data[EI_DATA] == ELFDATA2MSB;
    for (size_t i = 0; is_64_bit && !is_big_endian && i < ARRAY_SIZE(supported); i++) {
        if (supported[i]->elf_machine == machine) {
            *arch = supported[i];
            return NULL;
        }
    }

    if (is_big_endian)
        machine = bswap_16(machine);
    const char *name = machine_name(machine, is_64_bit);
    if (name)
        return error_coded(ENOTSUP, "its architecture is %s, and " SUPPORTED_NAMES "; use gdb",
                           name);
    return error_coded(
        ENOTSUP, "its architecture is ELF machine %u, and " SUPPORTED_NAMES "; use gdb", machine);
}

struct str arch_syscall_name(const struct arch *arch, long number)
{
    return str_of((size_t)number < arch->syscall_count ? arch->syscall_names[number] : NULL);
}

bool registers_from_regset(const struct arch *arch, struct str regset, struct registers *registers,
                           struct blocked_call *call, int64_t *result)
{
    if (regset.size != arch->regset_size)
        return false;
    arch->read_regset(regset.data, registers, call);
    memcpy(result, regset.data + arch->regset_result_offset, sizeof *result);
    return true;
}

void registers_from_perf(const struct arch *arch, const uint64_t *values,
                         struct registers *registers)
{
    *registers = (struct registers){0};
    for (int i = 0; i < __builtin_popcountll(arch->perf_register_mask); i++)
        registers_set(registers, arch->perf_register_order[i], values[i]);
}

void registers_from_blocked_call(const struct arch *arch, const struct blocked_call *call,
                                 struct registers *registers)
{
    *registers = (struct registers){0};
    registers_set(registers, arch->sp, call->sp);
    registers_set(registers, arch->pc, call->pc);
    if (call->number == NOT_IN_A_SYSCALL)
        return;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        registers_set(registers, arch->syscall_arguments[i], call->arguments[i]);
}
