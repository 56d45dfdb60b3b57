#include "unwind/lookahead.h"

#include "symbols/code.h"

enum { MOST_STEPS = 192, MOST_PATHS = 32, CHUNK_SIZE = 512, LONGEST_INSTRUCTION = 16 };

struct path {
    uint64_t pc;
    uint64_t sp;      /* 0 once it is unknown */
    uint64_t record;  /* where it has pointed the frame pointer; 0 until it does */
    uint64_t written; /* a `slot_bit` for each word that it has written, but for a record */
};

struct search {
    struct address_space *space;
    const struct arch *arch;
    uint64_t sp, fp; /* at the start */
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

/* The words from sp upwards have a bit each. All others share the last. */
static uint64_t slot_bit(const struct search *search, uint64_t address)
{
    uint64_t slot = (address - search->sp) / sizeof address;
    return UINT64_C(1) << (slot < 63 ? slot : 63);
}

/* The return address must be where it is now, not one that the path has put there. */
static bool conclude_at(struct search *search, const struct path *path, enum outlook outlook,
                        uint64_t entry_sp)
{
    bool is_there = path->sp && !(path->written & slot_bit(search, entry_sp));
    return conclude(search, is_there ? outlook : OUTLOOK_DOUBTFUL, entry_sp);
}

static bool apply_move(struct search *search, const struct move *move, struct path *path)
{
    unsigned sp = search->arch->sp, fp = search->arch->fp;
    uint64_t offset = (uint64_t)move->offset;
    uint64_t address = move->base == sp && path->sp ? path->sp + offset : 0;
    if (move->kind == MOVE_STORE) {
        if (move->number != fp && address)
            path->written |= slot_bit(search, address);
    } else if (move->number == sp) {
        if (move->kind == MOVE_ADD && move->base == fp)
            return conclude(search, OUTLOOK_FRAMED, 0);
        path->sp = move->kind == MOVE_ADD ? address : 0;
    } else if (move->number == fp) {
        /* Before a tail call, V8 takes a frame down by loading from the frame pointer itself. */
        bool is_from_record = move->base == fp ? !offset : address == search->fp;
        if (move->kind == MOVE_LOAD)
            return conclude(search, is_from_record ? OUTLOOK_FRAMED : OUTLOOK_DOUBTFUL, 0);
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
        path->pc += instruction.size;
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
    struct search search = {
        .space = space, .arch = walker->arch, .sp = walker_sp(walker), .fp = fp};
    add_path(&search, (struct path){.pc = walker_pc(walker), .sp = walker_sp(walker)});
    for (size_t i = 0; i < search.path_count && search.best.outlook < OUTLOOK_FRAMELESS; i++)
        for (struct path path = search.paths[i]; step(&search, &path);)
            ;
    return search.best;
}

enum approach look_from_entry(struct address_space *space, const struct walker *walker,
                              uint64_t function)
{
    /* Only the changes of sp matter, so any value serves at the start. */
    struct search search = {.space = space, .arch = walker->arch, .sp = walker_sp(walker)};
    enum approach approach = APPROACH_NONE;
    add_path(&search, (struct path){.pc = function, .sp = search.sp});
    for (size_t i = 0; i < search.path_count; i++) {
        struct path path = search.paths[i];
        bool goes_on = true;
        search.best.calls = false;
        while (goes_on && path.pc != walker_pc(walker))
            goes_on = step(&search, &path);
        if (path.pc != walker_pc(walker) || path.record || !(goes_on || search.best.calls))
            continue;
        if (path.sp)
            return APPROACH_FRAMELESS;
        approach = APPROACH_LOSES_SP;
    }
    return approach;
}
