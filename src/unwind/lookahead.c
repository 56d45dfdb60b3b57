#include "unwind/lookahead.h"

#include "symbols/code.h"

enum { MOST_STEPS = 192, MOST_PATHS = 32, CHUNK_SIZE = 512, LONGEST_INSTRUCTION = 16 };

struct path {
    uint64_t pc;
    uint64_t sp;      /* 0 once it is unknown */
    uint64_t record;  /* where it has pointed the frame pointer; 0 until it does */
    uint64_t written; /* the highest address on the stack that it has written, but for a record */
};

struct search {
    struct address_space *space;
    const struct arch *arch;
    uint64_t fp;
    struct lookahead best;
    struct path paths[MOST_PATHS];
    size_t path_count;
    unsigned steps;

    uint64_t chunk_start;
    size_t chunk_size;
    char chunk[CHUNK_SIZE];
};

static bool decode(struct search *search, uint64_t pc, struct instruction *instruction)
{
    uint64_t offset = pc - search->chunk_start;
    if (offset >= search->chunk_size || search->chunk_size - offset < LONGEST_INSTRUCTION) {
        search->chunk_start = pc;
        search->chunk_size = address_space_read_code(search->space, pc, CHUNK_SIZE, search->chunk);
        offset = 0;
    }
    struct str code = {search->chunk + offset, search->chunk_size - offset};
    return search->arch->decode(code, pc, instruction);
}

/* Returns false, since the path ends here. */
static bool conclude(struct search *search, enum outlook outlook, uint64_t entry_sp)
{
    if (outlook > search->best.outlook) {
        search->best.outlook = outlook;
        search->best.entry_sp = entry_sp;
    }
    return false;
}

/* The return address must be where it is now, not one that the path has put there. */
static bool conclude_at(struct search *search, const struct path *path, enum outlook outlook,
                        uint64_t entry_sp)
{
    return conclude(search, path->sp && path->written < entry_sp ? outlook : OUTLOOK_DOUBTFUL,
                    entry_sp);
}

static bool apply_move(struct search *search, const struct move *move, struct path *path)
{
    unsigned sp = search->arch->sp, fp = search->arch->fp;
    uint64_t offset = (uint64_t)move->offset;
    uint64_t address = move->base == sp && path->sp ? path->sp + offset : 0;
    if (move->kind == MOVE_STORE) {
        if (move->number != fp && address > path->written)
            path->written = address;
    } else if (move->number == sp) {
        if (move->kind == MOVE_ADD && move->base == fp)
            return conclude(search, OUTLOOK_FRAMED, 0);
        path->sp = move->kind == MOVE_ADD ? address : 0;
    } else if (move->number == fp) {
        if (move->kind == MOVE_LOAD)
            return conclude(search, address == search->fp ? OUTLOOK_FRAMED : OUTLOOK_DOUBTFUL, 0);
        path->record = move->base == fp && path->record ? path->record + offset : address;
        if (!path->record)
            return conclude(search, OUTLOOK_DOUBTFUL, 0);
    }
    return true;
}

static void add_path(struct search *search, struct path path)
{
    for (size_t i = 0; i < search->path_count; i++)
        if (search->paths[i].pc == path.pc)
            return;
    if (search->path_count < MOST_PATHS)
        search->paths[search->path_count++] = path;
}

/* Returns whether the path goes on to the next instruction. */
static bool step(struct search *search, struct path *path)
{
    const struct arch *arch = search->arch;
    struct instruction instruction;
    if (++search->steps > MOST_STEPS)
        return conclude(search, OUTLOOK_GOES_ON, 0);
    if (!decode(search, path->pc, &instruction))
        return false;
    /* A prologue may take two instructions to set the frame pointer. */
    const struct move *first = instruction.move_count ? instruction.moves : NULL;
    if (path->record && !(first && first->kind == MOVE_ADD && first->number == arch->fp)) {
        int32_t rise = arch->frame_pointer_rule->cfa.offset - arch->frameless_rule->cfa.offset;
        return conclude_at(search, path, OUTLOOK_FRAMELESS, path->record + (uint64_t)rise);
    }
    if (instruction.flow == FLOW_RETURN)
        return conclude_at(search, path, OUTLOOK_FRAMELESS, path->sp);

    for (unsigned i = 0; i < instruction.move_count; i++)
        if (!apply_move(search, &instruction.moves[i], path))
            return false;
    if (instruction.flow == FLOW_CALL) {
        search->best.calls = true;
        return conclude(search, OUTLOOK_GOES_ON, 0);
    }
    if (instruction.spoiled & REGISTER_BIT(arch->fp))
        return conclude(search, OUTLOOK_DOUBTFUL, 0);
    if (instruction.spoiled & REGISTER_BIT(arch->sp))
        path->sp = 0;

    bool jumps = instruction.flow == FLOW_JUMP;
    if (jumps && !instruction.target)
        return conclude_at(search, path, OUTLOOK_JUMPS, path->sp);
    if (jumps || instruction.flow == FLOW_BRANCH)
        add_path(search, (struct path){instruction.target, path->sp, 0, path->written});
    path->pc += instruction.size;
    return !jumps && instruction.flow != FLOW_TRAP;
}

struct lookahead look_ahead(struct address_space *space, const struct walker *walker, uint64_t fp)
{
    struct search search = {.space = space, .arch = walker->arch, .fp = fp};
    add_path(&search, (struct path){.pc = walker_pc(walker), .sp = walker_sp(walker)});
    for (size_t i = 0; i < search.path_count && search.best.outlook < OUTLOOK_FRAMELESS; i++)
        for (struct path path = search.paths[i]; step(&search, &path);)
            ;
    return search.best;
}
