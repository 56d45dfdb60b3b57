#include "symbols/proof/survey.h"

#include "base/alloc.h"

enum { FUNCTION_ALIGNMENT = 16 };

static void mark(struct survey *survey, uint64_t address, unsigned marks)
{
    if (address - survey->address < survey->code.size)
        survey->marks[address - survey->address] |= (uint8_t)marks;
}

/* The marks of an instruction that follows this one, and any padding. */
static unsigned marks_after(enum flow flow)
{
    if (flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_TRAP)
        return MARK_AFTER_END;
    return flow == FLOW_CALL ? MARK_AFTER_CALL : 0;
}

/* Right after a call, only the next function would. */
static bool saves_link(const struct arch *arch, const struct instruction *instruction)
{
    for (unsigned i = 0; i < instruction->move_count && arch->link; i++)
        if (instruction->moves[i].kind == MOVE_STORE && instruction->moves[i].number == arch->link)
            return true;
    return false;
}

void survey_init(struct survey *survey, const struct arch *arch, struct str code, uint64_t address)
{
    *survey = (struct survey){arch, code, address, .marks = xcalloc(code.size + 1, 1)};
    unsigned carried = MARK_AFTER_END;
    for (size_t offset = 0; offset < code.size;) {
        struct instruction instruction;
        if (!arch->decode(str_drop(code, offset), address + offset, &instruction)) {
            offset++;
            continue;
        }
        survey->marks[offset] |= MARK_INSTRUCTION;
        if (carried == MARK_AFTER_CALL && saves_link(arch, &instruction))
            carried = MARK_AFTER_END;
        if (instruction.flow != FLOW_PADDING) {
            survey->marks[offset] |= (uint8_t)carried;
            carried = marks_after(instruction.flow);
        }
        if (instruction.target)
            mark(survey, instruction.target,
                 instruction.flow == FLOW_CALL ? MARK_CALLED : MARK_JUMPED_TO);
        if (instruction.reference)
            mark(survey, instruction.reference, MARK_REFERENCED);
        offset += instruction.size;
        /* Padding after a call is for a loop, which is jumped to, or for the next function. */
        if (instruction.flow == FLOW_PADDING && carried &&
            (address + offset) % FUNCTION_ALIGNMENT == 0)
            carried = MARK_AFTER_END;
    }
}

void survey_deinit(struct survey *survey)
{
    free(survey->marks);
}

bool survey_decode(const struct survey *survey, uint64_t address, struct instruction *instruction)
{
    return (survey_marks(survey, address) & MARK_INSTRUCTION) &&
           survey->arch->decode(str_drop(survey->code, address - survey->address), address,
                                instruction);
}

bool survey_may_be_entry(const struct survey *survey, uint64_t address)
{
    unsigned marks = survey_marks(survey, address);
    if (marks & MARK_CALLED)
        return true;
    if ((marks & MARK_REFERENCED) && (marks & (MARK_AFTER_CALL | MARK_AFTER_END)))
        return true;
    return (marks & MARK_AFTER_END) && !(marks & MARK_JUMPED_TO);
}
