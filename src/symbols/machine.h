/* What naming code needs to know of the CPU. The architecture's one file, in unwind/, implements
 * it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Refuses, by name, a target that isn't of this architecture. Takes the start of its ELF file. */
struct error *arch_check_elf(const void *header, size_t size) MUST_USE;

enum { CODE_REACH = 24 };

/* The code on either side of an address, which is at `bytes[CODE_REACH]`. Zeroes stand for what
 * can't be read. */
struct code_window {
    uint8_t bytes[2 * CODE_REACH];
};

/* Whether this could be the first instruction that a process runs. */
bool code_starts_process(const struct code_window *code);

/* The address of the slot that the PLT stub at `address` jumps through, or 0 if it's no stub. */
uint64_t code_stub_slot(const struct code_window *stub, uint64_t address);
