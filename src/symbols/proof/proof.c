/* There are two ways to a rule. Going forward, the paths to a return show what is left to pop.
 * Where no return is in sight, as in a thread's start function, the paths from the function's entry
 * show what was pushed. */
#include "symbols/proof/proof.h"

#include "symbols/proof/explore.h"

/* A huge program is surveyed a block at a time, with a margin on both sides, so that a few frames
 * in it cost little. */
enum { LARGEST_WHOLE_SURVEY = 12 << 20, BLOCK = 1 << 20, MARGIN = BLOCK / 2 };
enum { MOST_STEPS = 200000, LONGEST_INSTRUCTION = 15, LONGEST_FUNCTION = 64 << 10 };

struct surveyed_block {
    uint64_t start;
    struct survey survey;
};

void prover_deinit(struct prover *prover)
{
    vector_each (block, &prover->blocks)
        survey_deinit(&block->survey);
    vector_deinit(&prover->blocks);
}

static const Elf64_Phdr *code_segment_at(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_X | PF_W)) == PF_X &&
            address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

/* aarch64's linkers put constants in the same segment as the code, and many of them would pass for
 * calls and jumps. This narrows `code`, which is at `address`, to the sections with instructions.
 */
static void leave_out_data(const struct image *image, struct str *code, uint64_t *address)
{
    uint64_t start = UINT64_MAX, end = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        if (header.sh_addr < start)
            start = header.sh_addr;
        if (header.sh_addr + header.sh_size > end)
            end = header.sh_addr + header.sh_size;
    }
    if (start >= end)
        return;
    if (start > *address) {
        *code = str_drop(*code, start - *address);
        *address = start;
    }
    *code = str_take(*code, end > *address ? end - *address : 0);
}

/* NULL unless there is code at `address` that a process can't have changed. */
static struct survey *survey_around(struct prover *prover, const struct image *image,
                                    struct budget *budget, uint64_t address)
{
    const Elf64_Phdr *segment = code_segment_at(image, address);
    if (!segment)
        return NULL;
    bool is_whole = segment->p_filesz <= LARGEST_WHOLE_SURVEY;
    uint64_t size = is_whole ? LARGEST_WHOLE_SURVEY : BLOCK;
    uint64_t offset = (address - segment->p_vaddr) / size * size;
    uint64_t start = segment->p_vaddr + offset, before = offset ? MARGIN : 0;
    vector_each (block, &prover->blocks)
        if (block->start == start)
            return &block->survey;

    uint64_t first = start - before;
    struct str code = str_take(image_at(image, first), before + size + MARGIN);
    if (image->arch->link)
        leave_out_data(image, &code, &first);
    if (!budget_take(budget, code.size))
        return NULL;
    vector_push(&prover->blocks, (struct surveyed_block){.start = start});
    struct survey *survey = &vector_last(&prover->blocks)->survey;
    survey_init(survey, image->arch, code, first);
    survey->is_whole = is_whole;
    return survey;
}

/* Where the instruction with the byte at `address` starts, or 0. */
static uint64_t instruction_around(const struct survey *survey, uint64_t address,
                                   struct instruction *instruction)
{
    for (unsigned into = 0; into < LONGEST_INSTRUCTION; into++)
        if (survey_decode(survey, address - into, instruction))
            return into < instruction->size ? address - into : 0;
    return 0;
}

/* Making rules. */

static struct place in_register(unsigned source, int32_t offset)
{
    return (struct place){.kind = PLACE_IS_REGISTER, .source = (uint8_t)source, .offset = offset};
}

static struct place lost(void)
{
    return in_register(MOST_REGISTERS, 0);
}

static struct place on_stack(int32_t offset, int32_t cfa)
{
    struct place place = {.kind = PLACE_AT_CFA};
    return __builtin_sub_overflow(offset, cfa, &place.offset) ? lost() : place;
}

/* `find` says where the caller's value of a register is. */
static bool list_places(const struct machine *machine,
                        struct place (*find)(const struct machine *, unsigned number),
                        struct proof *proof)
{
    const struct arch *arch = machine->arch;
    proof->place_count = 0;
    for (uint64_t rest = arch->preserved | REGISTER_BIT(arch->pc); rest; rest &= rest - 1) {
        unsigned number = (unsigned)__builtin_ctzll(rest);
        struct place place = find(machine, number);
        bool is_register = place.kind == PLACE_IS_REGISTER;
        if (number == arch->pc && is_register && place.source == MOST_REGISTERS)
            return false;
        place.number = (uint8_t)number;
        if (!is_register || place.source != number)
            proof->places[proof->place_count++] = place;
    }
    return true;
}

/* Forward, to a return. */

static struct place find_restored(const struct machine *at_return, unsigned number)
{
    struct value value = at_return->registers[number], cfa = machine_sp(at_return);
    if (value.kind == VALUE_LOADED && value.base == cfa.base && value.offset < cfa.offset)
        return on_stack(value.offset, cfa.offset);
    return value.kind == VALUE_SUM && value.offset == 0 ? in_register(value.base, 0) : lost();
}

static bool prove_by_return(struct explorer *explorer, uint64_t address, struct proof *proof)
{
    struct findings findings;
    explore(explorer, &(struct quest){.start = address}, &findings);
    if (!findings.returns || findings.is_unsound)
        return false;
    const struct arch *arch = explorer->survey->arch;
    struct value cfa = machine_sp(&findings.at_return);
    if (cfa.base == arch->sp ? findings.sp_varies || (findings.call_sps & ~stack_phase(cfa.offset))
                             : cfa.base != arch->fp)
        return false;
    proof->cfa = in_register(cfa.base, cfa.offset);
    return list_places(&findings.at_return, find_restored, proof);
}

/* From the function's entry. */

/* Whether the code behaves as a function that starts there. Taken from the middle of a frame, its
 * returns would pop too much, and its calls would seem to be misaligned. */
static bool is_function(const struct survey *survey, const struct quest *quest,
                        const struct findings *findings)
{
    bool is_aligned =
        !(findings->call_sps & ~stack_phase(survey->arch->frameless_rule->cfa.offset));
    if (findings->is_unsound || findings->sp_varies)
        return false;
    /* With a link register sp is always aligned, but no function calls without saving that. */
    if (findings->call_sps && survey->arch->link && !findings->saves_to_call)
        return false;
    /* A compiler may leave sp misaligned for a callee that it knows. */
    unsigned marks = survey_marks(survey, quest->start);
    bool may_be_label = (marks & MARK_JUMPED_TO) && !(marks & MARK_CALLED);
    if (!is_aligned)
        return findings->returns && !quest->is_hopeful && !may_be_label;
    return (marks & MARK_CALLED) || findings->returns ||
           (findings->saves_to_call && findings->call_sps && !may_be_label);
}

/* Whether a call or a return lies ahead. Those are what give away a hopeful path that has strayed
 * into another function: by sp, or by the saving of a link register that is spent. */
static bool has_witness(struct explorer *explorer, uint64_t address)
{
    struct findings ahead;
    explore(explorer, &(struct quest){address, .is_hopeful = true, .wants_no_more = true}, &ahead);
    return ahead.returns || ahead.call_sps;
}

static bool leads_to(struct explorer *explorer, uint64_t entry, uint64_t goal,
                     struct findings *findings)
{
    struct quest quest = {entry, .is_entry = true, .goal = goal};
    explore(explorer, &quest, findings);
    if (explorer->survey->is_whole && !findings->is_unsound && findings->is_open &&
        !(findings->reaches_goal && is_function(explorer->survey, &quest, findings))) {
        quest.is_hopeful = true;
        explore(explorer, &quest, findings);
    }
    return findings->reaches_goal && is_function(explorer->survey, &quest, findings) &&
           (!quest.is_hopeful || has_witness(explorer, goal));
}

/* Whether a function starts there, as far as the survey can tell. */
static bool is_likely_entry(struct explorer *explorer, uint64_t address)
{
    const struct survey *survey = explorer->survey;
    struct instruction call;
    return survey_may_be_entry(survey, address) ||
           ((survey_marks(survey, address) & (MARK_AFTER_CALL | MARK_JUMPED_TO)) ==
                MARK_AFTER_CALL &&
            instruction_around(survey, address - 1, &call) && call.flow == FLOW_CALL &&
            never_returns(explorer, call.target));
}

/* A function that is only ever jumped to looks like a label. A real label passes for one only if it
 * has no frame, and then it serves as well. */
static bool is_possible_entry(struct explorer *explorer, uint64_t address)
{
    unsigned marks = survey_marks(explorer->survey, address);
    return (marks & MARK_JUMPED_TO) && (marks & (MARK_AFTER_END | MARK_AFTER_CALL));
}

/* The nearest entry before `address` that leads to it, or 0. No function spans another's start. */
static uint64_t find_entry(struct explorer *explorer, uint64_t address,
                           bool (*is_candidate)(struct explorer *, uint64_t),
                           struct findings *findings)
{
    for (uint64_t entry = address; address - entry < LONGEST_FUNCTION && explorer->steps_left;
         entry--) {
        if (is_candidate(explorer, entry) && leads_to(explorer, entry, address, findings))
            return entry;
        if (survey_marks(explorer->survey, entry) & MARK_CALLED)
            break;
    }
    return 0;
}

static struct place find_saved(const struct machine *at_goal, unsigned number)
{
    const struct arch *arch = at_goal->arch;
    const struct slot *slot = machine_saved(at_goal, number);
    if (slot && slot->address.base == arch->sp)
        return on_stack(slot->address.offset, arch->frameless_rule->cfa.offset);
    /* A copy in another register may be there on this path alone, but a return address may have
     * no register of its own. */
    unsigned own = number == arch->pc ? arch->link : number;
    for (unsigned holder = 0; holder < arch->register_count; holder++)
        if ((holder == own || (number == arch->pc && !arch->link)) &&
            value_equal(at_goal->registers[holder], value_sum(number, 0)))
            return in_register(holder, 0);
    return lost();
}

/* A hopeful path may stray within its function too, as to where an exception lands. The frame is
 * the same there, but aarch64's compilers may have saved other registers in it. */
static struct place find_frame_record(const struct machine *at_goal, unsigned number)
{
    const struct arch *arch = at_goal->arch;
    return number == arch->pc || number == arch->fp ? find_saved(at_goal, number) : lost();
}

/* Whether a return ahead pops just what the path from the entry has pushed, without the help of the
 * frame pointer. Then the frame has that size on every path. */
static bool has_fixed_size(struct explorer *explorer, uint64_t address, struct value sp)
{
    const struct arch *arch = explorer->survey->arch;
    struct findings ahead;
    explore(explorer, &(struct quest){address, .is_hopeful = true}, &ahead);
    if (!ahead.returns || ahead.is_unsound || ahead.sp_varies)
        return false;
    struct value popped = machine_sp(&ahead.at_return);
    return value_is_based_on(sp, arch->sp) && value_is_based_on(popped, arch->sp) &&
           (int64_t)sp.offset + popped.offset == arch->frameless_rule->cfa.offset;
}

static bool prove_by_entry(struct explorer *explorer, uint64_t address, struct proof *proof)
{
    struct findings findings;
    if (!find_entry(explorer, address, is_likely_entry, &findings) &&
        !find_entry(explorer, address, is_possible_entry, &findings))
        return false;
    /* With a frame pointer, sp may vary by paths that were not seen. */
    const struct machine *machine = &findings.at_goal;
    const struct arch *arch = machine->arch;
    bool may_vary = machine_has_frame_pointer(machine) &&
                    !has_fixed_size(explorer, address, machine_sp(machine));
    unsigned base = may_vary ? arch->fp : arch->sp;
    proof->cfa = in_register(base, 0);
    return value_is_based_on(machine->registers[base], arch->sp) &&
           !__builtin_sub_overflow(arch->frameless_rule->cfa.offset,
                                   machine->registers[base].offset, &proof->cfa.offset) &&
           list_places(machine,
                       arch->link && findings.goal_is_hoped ? find_frame_record : find_saved,
                       proof);
}

bool prove_rule(struct prover *prover, const struct image *image, struct budget *budget,
                uint64_t pc, bool interrupted, struct proof *proof)
{
    /* A caller's frame is the same as at its call, which unlike the return address is sure to be in
     * the same function. */
    uint64_t inside = interrupted ? pc : pc - 1;
    struct explorer explorer = {survey_around(prover, image, budget, inside), MOST_STEPS, 0};
    struct instruction instruction;
    uint64_t address =
        explorer.survey ? instruction_around(explorer.survey, inside, &instruction) : 0;
    if (!address ||
        (interrupted ? address != pc
                     : instruction.flow != FLOW_CALL || address + instruction.size != pc))
        return false;
    return prove_by_return(&explorer, address, proof) || prove_by_entry(&explorer, address, proof);
}

uint64_t prove_function_start(struct prover *prover, const struct image *image,
                              struct budget *budget, uint64_t address)
{
    struct explorer explorer = {survey_around(prover, image, budget, address), MOST_STEPS, 0};
    struct instruction instruction;
    struct findings findings;
    address = explorer.survey ? instruction_around(explorer.survey, address, &instruction) : 0;
    return address ? find_entry(&explorer, address, is_likely_entry, &findings) : 0;
}
