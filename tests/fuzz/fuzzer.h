/* What libFuzzer calls and offers, and a way to mutate files that are full of offsets. */
#pragma once

#include <assert.h>
#include <stdlib.h>

#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Changes a few of the bytes, and moves none of the others. */
static inline void mutate_in_place(uint8_t *data, size_t size, unsigned *seed)
{
    enum { WINDOW = 16 };
    if (size == 0)
        return;
    size_t start = (size_t)rand_r(seed) % size;
    size_t length = size - start < WINDOW ? size - start : WINDOW;
    LLVMFuzzerMutate(data + start, length, length);
}

/* Lets ASan check that all of the text can be read. */
static inline void touch(struct str text)
{
    for (size_t i = 0; i < text.size; i++)
        (void)((const volatile char *)text.data)[i];
}
