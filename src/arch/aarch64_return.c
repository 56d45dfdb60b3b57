/* Finds a function's caller by following its instructions to a return. On aarch64 neither the PLT
 * nor the vDSO has unwind tables.
 *
 * A path is given up at anything whose effect on the stack isn't certain, and at a call, which may
 * not return. */
#include "arch/aarch64.h"

enum { MOST_STEPS = 2048, MOST_FORKS = 16, MOST_SLOTS = 24, LARGEST_FRAME = 1 << 20 };

#define BR_X17 UINT32_C(0xd61f0220)
#define ADD_X16_X16 UINT32_C(0x91000210)
#define PUSH_X16_LR UINT32_C(0xa9bf7bf0)
#define AUTIA1716 UINT32_C(0xd503219f)

/* What a register or a slot holds, in terms of the moment at which the path starts. Offsets are
 * from that moment's sp. */
struct value {
    enum { UNKNOWN, OF_REGISTER, OF_SLOT } kind;
    int32_t where;
};

struct path {
    size_t offset; /* in the code */
    int32_t sp;
    struct value registers[SP];
    struct {
        int32_t offset, size;
        struct value value;
    } stores[MOST_SLOTS];
    size_t store_count;
};

struct search {
    struct str code;
    struct path forks[MOST_FORKS];
    size_t fork_count;
    size_t visited[MOST_STEPS], steps;
};

enum outcome { GOES_ON, RETURNS, GIVEN_UP };

/* 0, which is no instruction, outside the code. */
static uint32_t instruction_at(struct str code, size_t offset)
{
    uint32_t instruction = 0;
    if (offset < code.size && code.size - offset >= sizeof instruction)
        memcpy(&instruction, code.data + offset, sizeof instruction);
    return instruction;
}

static void set(struct path *path, unsigned number, struct value value)
{
    if (number < SP)
        path->registers[number] = value;
}

static void forget(struct path *path, unsigned number)
{
    set(path, number, (struct value){UNKNOWN, 0});
}

static enum outcome move_sp(struct path *path, int64_t distance)
{
    path->sp += (int32_t)distance;
    return path->sp > -LARGEST_FRAME && path->sp < LARGEST_FRAME ? GOES_ON : GIVEN_UP;
}

/* Memory. */

static struct value load(const struct path *path, int32_t offset)
{
    for (size_t i = path->store_count; i-- > 0;) {
        int32_t start = path->stores[i].offset;
        if (start < offset + 8 && offset < start + path->stores[i].size)
            return start == offset ? path->stores[i].value : (struct value){UNKNOWN, 0};
    }
    return (struct value){OF_SLOT, offset};
}

struct access {
    unsigned registers[2], count;
    int32_t size, offset; /* of each register, and of the first from the base */
    bool loads, is_vector;
    int32_t base_moves; /* afterwards */
};

static enum outcome access_memory(struct path *path, unsigned base, const struct access *access)
{
    for (unsigned i = 0; i < access->count; i++) {
        unsigned number = access->registers[i];
        int32_t offset = path->sp + access->offset + (int32_t)i * access->size;
        bool is_tracked = base == SP && !access->is_vector && access->size == 8 && number < SP;
        if (access->loads && !access->is_vector) {
            set(path, number, is_tracked ? load(path, offset) : (struct value){UNKNOWN, 0});
        } else if (!access->loads && base == SP) {
            if (path->store_count == MOST_SLOTS)
                return GIVEN_UP;
            path->stores[path->store_count++] = (typeof(*path->stores)){
                offset, access->size, is_tracked ? path->registers[number] : (struct value){0}};
        }
    }
    if (access->base_moves)
        forget(path, base);
    return base == SP ? move_sp(path, access->base_moves) : GOES_ON;
}

enum { POST_INDEXED = 1, PRE_INDEXED = 3 };

static void set_offset(struct access *access, unsigned mode, int64_t offset)
{
    access->offset = mode == POST_INDEXED ? 0 : (int32_t)offset;
    access->base_moves = mode == POST_INDEXED || mode == PRE_INDEXED ? (int32_t)offset : 0;
}

static enum outcome load_or_store(struct path *path, uint32_t instruction)
{
    unsigned base = bits_at(instruction, 5, 5), width = bits_at(instruction, 30, 2);
    struct access access = {.registers = {bits_at(instruction, 0, 5), bits_at(instruction, 10, 5)},
                            .count = 1,
                            .loads = bits_at(instruction, 22, 1),
                            .is_vector = bits_at(instruction, 26, 1)};
    bool has_scaled_offset = (instruction & 0x3b000000) == 0x39000000;
    if ((instruction & 0x3a000000) == 0x28000000) { /* a pair */
        access.count = 2;
        access.size = 4 << (access.is_vector ? width : width / 2);
        set_offset(&access, bits_at(instruction, 23, 2),
                   signed_bits_at(instruction, 15, 7) * access.size);
    } else if (has_scaled_offset || (instruction & 0x3b200000) == 0x38000000) {
        bool is_special = bits_at(instruction, 23, 1); /* 128 bits, or extending the sign */
        access.size = is_special && access.is_vector ? 16 : 1 << width;
        access.loads |= is_special && !access.is_vector;
        if (has_scaled_offset)
            access.offset = (int32_t)bits_at(instruction, 10, 12) * access.size;
        else
            set_offset(&access, bits_at(instruction, 10, 2), signed_bits_at(instruction, 12, 9));
    } else { /* literals, register offsets, atomics and structures */
        forget(path, access.registers[0]);
        bool is_literal = (instruction & 0x3b000000) == 0x18000000;
        bool is_indexed = (instruction & 0x3b200c00) == 0x38200800;
        bool is_ordered = (instruction & 0x3fa00000) == 0x08800000;
        return is_literal || ((is_indexed || is_ordered) && base != SP) ? GOES_ON : GIVEN_UP;
    }
    return access_memory(path, base, &access);
}

/* Arithmetic. */

static enum outcome compute(struct path *path, uint32_t instruction)
{
    unsigned target = bits_at(instruction, 0, 5);
    if ((instruction & 0xbf8003ff) == 0x910003ff) { /* add or sub sp,sp,#N */
        int64_t distance = bits_at(instruction, 10, 12) << 12 * bits_at(instruction, 22, 1);
        return move_sp(path, bits_at(instruction, 30, 1) ? -distance : distance);
    }
    /* In these, the last register is sp. In all others it is zero. */
    bool may_set_sp =
        (instruction & 0x3f000000) == 0x11000000 || (instruction & 0x3fe00000) == 0x0b200000 ||
        ((instruction & 0x1f800000) == 0x12000000 && bits_at(instruction, 29, 2) != 3);
    forget(path, target);
    return target == SP && may_set_sp ? GIVEN_UP : GOES_ON;
}

/* Branches. */

/* A stub ends with add x16,x16,#N and br x17, a jump to the function that it stands for. The
 * stub that binds the others has pushed two words before. */
static enum outcome leave_stub(const struct search *search, struct path *path, size_t jump)
{
    size_t add = jump - INSTRUCTION_SIZE;
    if (instruction_at(search->code, add) == AUTIA1716)
        add -= INSTRUCTION_SIZE;
    if ((instruction_at(search->code, add) & 0xffc003ff) != ADD_X16_X16)
        return GIVEN_UP;
    if (instruction_at(search->code, add - 3 * (size_t)INSTRUCTION_SIZE) == PUSH_X16_LR)
        path->sp += 16;
    return RETURNS;
}

static enum outcome branch(struct search *search, struct path *path, uint32_t instruction)
{
    size_t here = path->offset - INSTRUCTION_SIZE;
    if (is_return(instruction))
        return RETURNS;
    if (instruction == BR_X17)
        return leave_stub(search, path, here);
    if ((instruction & 0xfc000000) == 0x14000000) {
        path->offset = here + (size_t)signed_bits_at(instruction, 0, 26) * INSTRUCTION_SIZE;
        return GOES_ON;
    }
    if ((instruction & 0xff000000) == 0x54000000 || (instruction & 0x7c000000) == 0x34000000) {
        bool tests_a_bit = (instruction & 0x7e000000) == 0x36000000;
        int64_t distance = signed_bits_at(instruction, 5, tests_a_bit ? 14 : 19);
        if (search->fork_count < MOST_FORKS) {
            struct path *fork = &search->forks[search->fork_count++];
            *fork = *path;
            fork->offset = here + (size_t)distance * INSTRUCTION_SIZE;
        }
        return GOES_ON;
    }
    if (instruction == SVC) {
        uint32_t before = instruction_at(search->code, here - INSTRUCTION_SIZE);
        bool ends = before == MOV_X8(CALL_EXIT) || before == MOV_X8(CALL_EXIT_GROUP) ||
                    before == MOV_X8(CALL_SIGRETURN);
        forget(path, X0);
        return ends ? GIVEN_UP : GOES_ON;
    }
    if ((instruction & 0xffc00000) != 0xd5000000) /* not a hint, a barrier or a system register */
        return GIVEN_UP;
    forget(path, bits_at(instruction, 0, 5));
    return GOES_ON;
}

/* The search. */

static bool is_first_visit(struct search *search, size_t offset)
{
    for (size_t i = 0; i < search->steps; i++)
        if (search->visited[i] == offset)
            return false;
    if (search->steps == MOST_STEPS)
        return false;
    search->visited[search->steps++] = offset;
    return true;
}

static enum outcome step(struct search *search, struct path *path)
{
    if (!is_first_visit(search, path->offset))
        return GIVEN_UP;
    uint32_t instruction = instruction_at(search->code, path->offset);
    path->offset += INSTRUCTION_SIZE;
    if ((instruction & 0x1c000000) == 0x14000000)
        return branch(search, path, instruction);
    if ((instruction & 0x0a000000) == 0x08000000)
        return load_or_store(path, instruction);
    if ((instruction & 0x1c000000) == 0x10000000 || (instruction & 0x0a000000) == 0x0a000000)
        return compute(path, instruction);
    return GIVEN_UP;
}

/* Fails unless every register that the caller needs is accounted for. */
static bool describe(const struct path *path, struct place *places, struct rule *rule)
{
    *rule = (struct rule){.kind = RULE_CALLER,
                          .cfa = {.kind = PLACE_IS_REGISTER, .source = SP, .offset = path->sp},
                          .places = places};
    for (unsigned number = X19; number <= LR; number++) {
        struct value value = path->registers[number];
        struct place place = {.number = (uint8_t)(number == LR ? PC : number)};
        if (value.kind == OF_SLOT && value.where >= 0 && value.where < path->sp) {
            place.kind = PLACE_AT_CFA;
            place.offset = value.where - path->sp;
        } else if (value.kind == OF_REGISTER) {
            place.kind = PLACE_IS_REGISTER;
            place.source = (uint8_t)value.where;
        } else {
            return false;
        }
        if (value.kind == OF_SLOT || place.source != place.number)
            places[rule->place_count++] = place;
    }
    return path->sp >= 0;
}

bool aarch64_rule_from_return(struct str code, size_t offset, struct place *places,
                              struct rule *rule)
{
    struct search search = {.code = code, .forks = {{.offset = offset}}, .fork_count = 1};
    for (unsigned number = 0; number < SP; number++)
        search.forks[0].registers[number] = (struct value){OF_REGISTER, (int32_t)number};
    while (search.fork_count) {
        struct path path = search.forks[--search.fork_count];
        enum outcome outcome;
        do
            outcome = step(&search, &path);
        while (outcome == GOES_ON);
        if (outcome == RETURNS && describe(&path, places, rule))
            return true;
    }
    return false;
}
