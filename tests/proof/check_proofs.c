/* Usage: check-proofs FILE [STRIDE] < ADDRESSES
 *
 * Compares the rules that are proved from FILE's instructions with those in its unwind tables, at
 * every STRIDE-th address. Those are of all its instructions, in hexadecimal and in order, as a
 * disassembler finds them, so they check the decoder too. A proof may give up, but not disagree. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "symbols/module.h"
#include "symbols/proof/proof.h"
#include "symbols/unwind_rules.h"

struct tally {
    unsigned long asked, proved, wrong;
};

static struct module module;
static struct prover prover;

static const struct place *place_of(const struct place *places, size_t count, unsigned number)
{
    for (size_t i = 0; i < count; i++)
        if (places[i].number == number)
            return &places[i];
    return NULL;
}

static bool agree_on_register(const struct rule *table, const struct proof *proof, unsigned number,
                              bool interrupted)
{
    const struct arch *arch = module.image.arch;
    const struct place *theirs = place_of(table->places, table->place_count, number);
    const struct place *ours = place_of(proof->places, proof->place_count, number);
    if (ours && ours->kind == PLACE_IS_REGISTER && ours->source == MOST_REGISTERS)
        return true; /* it is lost */
    if (ours && theirs && (ours->kind == theirs->kind || !interrupted))
        return ours->kind == theirs->kind && ours->source == theirs->source &&
               ours->offset == theirs->offset;
    /* PHP's interpreter has taken these two out of the ABI. */
    if (!theirs && (number == arch->interpreter_frame || number == arch->interpreter_op))
        return true;
    /* Within a prologue or an epilogue a value is in two places, and tables lag behind. */
    return (!ours && !theirs) || interrupted;
}

static bool agree(const struct rule *table, const struct proof *proof, bool interrupted)
{
    const struct arch *arch = module.image.arch;
    /* setcontext is about to push where it is going, and its table doesn't know. */
    if (interrupted && proof->cfa.offset < arch->frameless_rule->cfa.offset &&
        table->cfa.offset == arch->frameless_rule->cfa.offset &&
        place_of(proof->places, proof->place_count, arch->pc)->kind == PLACE_IS_REGISTER)
        return true;
    /* With a frame pointer there are two ways to say where the frame is. */
    if (table->cfa.source == proof->cfa.source && table->cfa.offset != proof->cfa.offset)
        return false;
    for (unsigned number = 0; number < arch->register_count; number++)
        if (((arch->preserved | REGISTER_BIT(arch->pc)) & REGISTER_BIT(number)) &&
            !agree_on_register(table, proof, number, interrupted))
            return false;
    return true;
}

/* Some of glibc's assembly has a table that is wrong from its first push on. And longjmp's table
 * describes where it is going, not who called it. */
static bool is_comparable(const struct rule *table, const struct frame_entry *entry)
{
    const struct arch *arch = module.image.arch;
    struct instruction first;
    if (arch->decode(image_at(&module.image, entry->start), entry->start, &first) &&
        first.move_count == 2 && first.moves[0].kind == MOVE_STORE &&
        first.moves[1].number == arch->sp &&
        module_unwind_rule(&module, entry->start, true)->cfa.offset ==
            module_unwind_rule(&module, entry->start + first.size, true)->cfa.offset)
        return false;
    return table->kind == RULE_CALLER && !table->cfa.expression &&
           (table->cfa.source == arch->sp || table->cfa.source == arch->fp);
}

static void compare(uint64_t pc, bool interrupted, struct tally *tally)
{
    struct frame_entry entry;
    struct proof proof;
    if (!module_frame_entry(&module, pc - !interrupted, &entry))
        return;
    const struct rule *table = module_unwind_rule(&module, pc, interrupted);
    if (!is_comparable(table, &entry))
        return;
    tally->asked++;
    if (!prove_rule(&prover, &module.image, &module.budgets.unwinding, pc, interrupted, &proof)) {
        if (getenv("SHOW_UNPROVED"))
            printf("unproved %" PRIx64 "%s\n", pc, interrupted ? "" : " as a return address");
        return;
    }
    tally->proved++;
    if (agree(table, &proof, interrupted))
        return;
    tally->wrong++;
    printf("at %" PRIx64 "%s, the table has r%u%+d and the proof r%u%+d\n", pc,
           interrupted ? "" : " as a return address", table->cfa.source, table->cfa.offset,
           proof.cfa.source, proof.cfa.offset);
}

int main(int argc, char **argv)
{
    struct image image;
    struct debuginfod off = {.started = true};
    if (argc < 2 || !image_from_path(getpid(), argv[1], &image))
        return 2;
    module_init(&module, image,
                &(struct debug_search){.path = str_of(argv[1]), .debuginfod = &off});
    unsigned long stride = argc > 2 ? strtoul(argv[2], NULL, 10) : 1, count = 0, missized = 0;

    struct tally anywhere = {0}, calls = {0};
    uint64_t expected = 0;
    for (char line[32]; fgets(line, sizeof line, stdin); count++) {
        uint64_t address = strtoull(line, NULL, 16);
        if (expected && address && address != expected && ++missized)
            printf("an instruction ends at %" PRIx64 ", not %" PRIx64 "\n", address, expected);
        struct instruction instruction;
        bool is_known =
            address && image.arch->decode(image_at(&image, address), address, &instruction);
        expected = is_known ? address + instruction.size : 0;
        if (!is_known || count % stride || instruction.flow == FLOW_PADDING)
            continue;
        compare(address, true, &anywhere);
        if (instruction.flow == FLOW_CALL)
            compare(expected, false, &calls);
    }
    printf("proved %lu of %lu instructions and %lu of %lu calls; %lu wrong\n", anywhere.proved,
           anywhere.asked, calls.proved, calls.asked, anywhere.wrong + calls.wrong + missized);
    prover_deinit(&prover);
    module_deinit(&module);
    return anywhere.wrong || calls.wrong || missized;
}
