/* Where instructions and functions start in a stretch of code, found without any symbol. */
#pragma once

#include "arch/arch.h"

enum mark {
    MARK_INSTRUCTION = 1,
    MARK_CALLED = 2,
    MARK_JUMPED_TO = 4,
    MARK_REFERENCED = 8,
    MARK_AFTER_CALL = 16,
    MARK_AFTER_END = 32, /* the code before it doesn't run on into it */
    /* What has been found out about the function that starts here; see explore.c. */
    MARK_MAY_RETURN = 64,
    MARK_MAY_NOT_RETURN = 128,
};

struct survey {
    const struct arch *arch;
    struct str code; /* not owned */
    uint64_t address;
    uint8_t *marks; /* for each byte of the code */
    bool is_whole;  /* no other code can jump into it */
};

/* Reads all of `code`, which is loaded at `address`. */
void survey_init(struct survey *survey, const struct arch *arch, struct str code, uint64_t address);
void survey_deinit(struct survey *survey);

/* 0 outside the code. */
static inline unsigned survey_marks(const struct survey *survey, uint64_t address)
{
    uint64_t offset = address - survey->address;
    return offset < survey->code.size ? survey->marks[offset] : 0;
}

/* Fails unless the survey found an instruction that starts there. */
bool survey_decode(const struct survey *survey, uint64_t address, struct instruction *instruction);

/* Whether a function may start there: it is called, or nothing in sight leads to it. That is also
 * true of a switch's cases, and of the places where exceptions land. */
bool survey_may_be_entry(const struct survey *survey, uint64_t address);
