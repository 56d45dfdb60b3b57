// NOLINTBEGIN(misc-no-recursion): into callees, down to DEEPEST_CALLEE
#include "symbols/proof/explore.h"

#include "base/hash.h"

enum { DEEPEST_CALLEE = 16, MOST_PENDING_PATHS = 4096 };

struct path {
    uint64_t address;
    bool has_jumped;
    struct machine machine;
};

/* An instruction that a path has come to. */
struct visit {
    struct value sp;
    bool is_jumped_to;
};

struct exploration {
    struct explorer *explorer;
    const struct quest *quest;
    struct findings *findings;
    VECTOR(struct path) pending;
    VECTOR(struct path) joining; /* these wait for all others; see `runs_on` */
    VECTOR(uint64_t) joined;     /* where such a path was the first to come */
    struct id_map *barred;       /* the addresses where they must not */
    struct id_map visit_ids;     /* by address */
    VECTOR(struct visit) visits;
};

enum outlook {
    OUTLOOK_RETURNS = MARK_MAY_RETURN,
    OUTLOOK_NEVER_RETURNS = MARK_MAY_NOT_RETURN,
    OUTLOOK_UNKNOWN = MARK_MAY_RETURN | MARK_MAY_NOT_RETURN,
};

static enum outlook outlook_of_call(struct explorer *explorer, uint64_t callee)
{
    struct survey *survey = explorer->survey;
    unsigned marks = survey_marks(survey, callee);
    if (marks & OUTLOOK_UNKNOWN)
        return marks & OUTLOOK_UNKNOWN;
    if (!marks || explorer->depth == DEEPEST_CALLEE)
        return OUTLOOK_UNKNOWN;

    uint8_t *memo = &survey->marks[callee - survey->address];
    struct findings findings;
    *memo |= OUTLOOK_UNKNOWN; /* for its calls of itself */
    explorer->depth++;
    explore(explorer, &(struct quest){callee, .is_entry = true, .wants_no_more = true}, &findings);
    explorer->depth--;

    enum outlook outlook = OUTLOOK_UNKNOWN;
    if (!findings.is_unsound && (findings.returns || !findings.is_open))
        outlook = findings.returns ? OUTLOOK_RETURNS : OUTLOOK_NEVER_RETURNS;
    *memo = (uint8_t)(explorer->steps_left ? marks | outlook : marks);
    return outlook;
}

bool never_returns(struct explorer *explorer, uint64_t function)
{
    return outlook_of_call(explorer, function) == OUTLOOK_NEVER_RETURNS;
}

static bool goes_past_call(struct exploration *exploration, const struct machine *machine,
                           uint64_t callee)
{
    const struct arch *arch = machine->arch;
    struct findings *findings = exploration->findings;
    if (value_is_based_on(machine_sp(machine), arch->sp))
        findings->call_sps |= stack_phase(machine_sp(machine).offset);
    /* A link register that is stored above the entry's sp is a variable in some older frame. */
    const struct slot *saved = machine_saved(machine, arch->pc);
    findings->saves_to_call |= saved && (!arch->link || saved->address.offset < 0);

    enum outlook outlook = outlook_of_call(exploration->explorer, callee);
    if (outlook != OUTLOOK_UNKNOWN)
        return outlook == OUTLOOK_RETURNS;
    findings->is_open = true;
    return exploration->quest->is_hopeful;
}

static void note_return(struct exploration *exploration, const struct machine *machine)
{
    const struct arch *arch = machine->arch;
    struct findings *findings = exploration->findings;
    struct value sp = machine_sp(machine), pc = machine->registers[arch->pc];
    if (sp.kind != VALUE_SUM) {
        findings->is_open = true;
        findings->is_unsound |= exploration->quest->is_hopeful;
    } else if (exploration->quest->is_entry &&
               !(value_equal(sp, value_sum(arch->sp, arch->frameless_rule->cfa.offset)) &&
                 value_equal(pc, value_sum(arch->pc, 0)))) {
        findings->is_unsound = true;
    } else if (!findings->returns) {
        findings->returns = true;
        findings->at_return = *machine;
    } else if (value_is_based_on(machine_sp(&findings->at_return), sp.base)) {
        findings->is_unsound |= !value_equal(machine_sp(&findings->at_return), sp) ||
                                !value_equal(findings->at_return.registers[arch->pc], pc);
    }
}

/* One visit is enough, since a compiler gives an instruction the same frame on every path to it. */
static bool is_first_visit(struct exploration *exploration, const struct path *path)
{
    struct value sp = machine_sp(&path->machine);
    uint32_t fresh = (uint32_t)exploration->visits.count;
    uint32_t id = id_map_intern(&exploration->visit_ids, path->address, fresh);
    if (id == fresh)
        vector_push(&exploration->visits, (struct visit){.sp = sp});
    struct visit *visit = &exploration->visits.items[id];
    visit->is_jumped_to |= path->has_jumped;
    /* A frame pointer excuses no path that comes with a frame to where another had none: it has
     * strayed into a tail call. */
    const struct arch *arch = path->machine.arch;
    bool had_no_frame =
        exploration->quest->is_entry && value_equal(visit->sp, value_sum(arch->sp, 0));
    if (!value_equal(visit->sp, sp))
        exploration->findings->sp_varies |=
            had_no_frame || !machine_has_frame_pointer(&path->machine);
    return id == fresh;
}

/* Even a function that can return may not do so for this caller, and then unrelated code follows
 * the call. That is so if another function starts there. If it is a jump's target, it belongs to
 * whichever function has the jump: `has_strayed` finds out. */
static bool runs_on(struct exploration *exploration, const struct path *path)
{
    const struct survey *survey = exploration->explorer->survey;
    const struct quest *quest = exploration->quest;
    unsigned marks = survey_marks(survey, path->address);
    if (survey_may_be_entry(survey, path->address))
        return false;
    if (!(marks & MARK_JUMPED_TO) || !(marks & (MARK_AFTER_CALL | MARK_AFTER_END)))
        return true;
    if (quest->is_entry && !quest->wants_no_more) {
        vector_push(&exploration->joining, *path);
        return false;
    }
    /* Without the whole function, only padding can show that there may be a border here. */
    exploration->findings->is_open |= marks & MARK_AFTER_END;
    return quest->is_hopeful || !(marks & MARK_AFTER_END);
}

/* Runs the path's next instruction, and returns whether the path goes on. */
static bool step(struct exploration *exploration, struct path *path)
{
    struct explorer *explorer = exploration->explorer;
    struct findings *findings = exploration->findings;
    struct instruction instruction;
    if (!survey_decode(explorer->survey, path->address, &instruction)) {
        findings->is_open = true;
        return false;
    }
    if (!is_first_visit(exploration, path))
        return false;
    if (path->address == exploration->quest->goal) {
        findings->reaches_goal = true;
        findings->at_goal = path->machine;
        findings->goal_is_hoped = exploration->quest->is_hopeful;
    }
    if (explorer->steps_left == 0 ||
        exploration->pending.count + exploration->joining.count >= MOST_PENDING_PATHS ||
        !machine_run(&path->machine, &instruction)) {
        findings->is_unsound = true;
        return false;
    }
    explorer->steps_left--;

    path->has_jumped = instruction.flow == FLOW_JUMP;
    switch (instruction.flow) {
    case FLOW_RETURN:
        note_return(exploration, &path->machine);
        return false;
    case FLOW_TRAP:
        return false;
    case FLOW_JUMP:
        path->address = instruction.target;
        return true;
    case FLOW_BRANCH:
        vector_push(&exploration->pending, (struct path){instruction.target, true, path->machine});
        break;
    case FLOW_CALL:
        if (!goes_past_call(exploration, &path->machine, instruction.target))
            return false;
        break;
    default:
        break;
    }
    path->address += instruction.size;
    return runs_on(exploration, path);
}

static bool take_path(struct exploration *exploration, struct path *path)
{
    if (exploration->pending.count) {
        *path = exploration->pending.items[--exploration->pending.count];
        return true;
    }
    while (exploration->joining.count) {
        *path = exploration->joining.items[--exploration->joining.count];
        if (id_map_get(exploration->barred, path->address) != NO_ID) {
            exploration->findings->is_open = true;
        } else if (id_map_get(&exploration->visit_ids, path->address) == NO_ID) {
            vector_push(&exploration->joined, path->address);
            return true;
        }
    }
    return false;
}

/* Bars the targets that were joined but that none of the paths jumped to, as they would to a loop's
 * start. Returns whether there were any. */
static bool has_strayed(struct exploration *exploration)
{
    bool strayed = false;
    vector_each (address, &exploration->joined) {
        uint32_t id = id_map_get(&exploration->visit_ids, *address);
        if (id == NO_ID || !exploration->visits.items[id].is_jumped_to) {
            id_map_set(exploration->barred, *address, 0);
            strayed = true;
        }
    }
    return strayed;
}

/* Returns false if it must be done again. */
static bool explore_once(struct exploration exploration)
{
    const struct quest *quest = exploration.quest;
    const struct arch *arch = exploration.explorer->survey->arch;
    struct findings *findings = exploration.findings;
    struct path path = {.address = quest->start};
    (quest->is_entry ? machine_init_called : machine_init)(&path.machine, arch);
    *findings = (struct findings){0};
    while (!findings->is_unsound && !(findings->returns && quest->wants_no_more))
        if (!step(&exploration, &path) && !take_path(&exploration, &path))
            break;

    bool strayed = has_strayed(&exploration);
    vector_deinit(&exploration.pending);
    vector_deinit(&exploration.joining);
    vector_deinit(&exploration.joined);
    vector_deinit(&exploration.visits);
    id_map_deinit(&exploration.visit_ids);
    return !strayed;
}

void explore(struct explorer *explorer, const struct quest *quest, struct findings *findings)
{
    struct id_map barred = {0};
    while (!explore_once((struct exploration){explorer, quest, findings, .barred = &barred}))
        continue;
    id_map_deinit(&barred);
}
// NOLINTEND(misc-no-recursion)
