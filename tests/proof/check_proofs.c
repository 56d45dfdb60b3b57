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

static bool are_same(const struct place *a, const struct place *b)
{
    return a && b ? a->kind == b->kind && a->source == b->source && a->offset == b->offset : a == b;
}

/* Whether the table comes to have that place, before the code at `pc` goes elsewhere. */
static bool catches_up(uint64_t pc, unsigned number, const struct place *ours)
{
    struct instruction instruction;
    while (module.image.arch->decode(image_at(&module.image, pc), pc, &instruction) &&
           (instruction.flow == FLOW_NEXT || instruction.flow == FLOW_PADDING)) {
        pc += instruction.size;
        const struct rule *table = module_unwind_rule(&module, pc, true);
        if (are_same(ours, place_of(table->places, table->place_count, number)))
            return true;
    }
    return false;
}

static bool agree_on_register(const struct rule *table, const struct proof *proof, unsigned number,
                              uint64_t pc, bool interrupted)
{
    const struct arch *arch = module.image.arch;
    const struct place *theirs = place_of(table->places, table->place_count, number);
    const struct place *ours = place_of(proof->places, proof->place_count, number);
    if (ours && ours->kind == PLACE_IS_REGISTER && ours->source == MOST_REGISTERS)
        return true; /* it is lost */
    if (ours && theirs && (ours->kind == theirs->kind || !interrupted))
        return are_same(ours, theirs);
    /* PHP's interpreter has taken these two out of the ABI. */
    if (!theirs && (number == arch->interpreter_frame || number == arch->interpreter_op))
        return true;
    /* Within a prologue or an epilogue a value is in two places, and tables lag behind. */
    return (!ours && !theirs) || (interrupted && (!arch->link || catches_up(pc, number, ours)));
}

static bool agree(const struct rule *table, const struct proof *proof, uint64_t pc,
                  bool interrupted)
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
    const struct place *record = place_of(table->places, table->place_count, arch->fp);
    if (arch->link && proof->cfa.source == arch->fp && table->cfa.source != arch->fp &&
        (!record || proof->cfa.offset != -record->offset))
        return false;
    for (unsigned number = 0; number < arch->register_count; number++)
        if (((arch->preserved | REGISTER_BIT(arch->pc)) & REGISTER_BIT(number)) &&
            !agree_on_register(table, proof, number, pc, interrupted))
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

/* On aarch64, the table of swapcontext has the return address in the link register throughout, even
 * at a call. */
static bool ignores_a_call(const struct frame_entry *entry)
{
    const struct arch *arch = module.image.arch;
    struct instruction instruction;
    for (uint64_t pc = entry->start; arch->link && pc - entry->start < entry->size &&
                                     arch->decode(image_at(&module.image, pc), pc, &instruction);
         pc += instruction.size) {
        const struct rule *table = module_unwind_rule(&module, pc, true);
        if (instruction.flow == FLOW_CALL && table->place_count == 1 &&
            are_same(table->places, arch->frameless_rule->places))
            return true;
    }
    return false;
}

static void show(const char *whose, const struct place *cfa, const struct place *places,
                 size_t count)
{
    printf("  the %s has r%u%+d", whose, cfa->source, cfa->offset);
    for (const struct place *place = places; place < places + count; place++)
        if (place->kind == PLACE_AT_CFA)
            printf(", r%u at %d", place->number, place->offset);
        else
            printf(", r%u in r%u", place->number, place->source);
    putchar('\n');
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
    if (agree(table, &proof, pc, interrupted) || ignores_a_call(&entry))
        return;
    tally->wrong++;
    printf("at %" PRIx64 "%s:\n", pc, interrupted ? "" : " as a return address");
    show("table", &table->cfa, table->places, table->place_count);
    show("proof", &proof.cfa, proof.places, proof.place_count);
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
