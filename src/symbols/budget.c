#include "symbols/budget.h"

#include <stdatomic.h>

#include "base/clock.h"

/* docs/symbols.md states these figures. */
#define MOST_NS (10 * NS_PER_SECOND)
#define HURRIED_NS (3 * NS_PER_SECOND)
#define LEAST_BYTES (UINT64_C(64) << 20)
#define MOST_BYTES (UINT64_C(4) << 30)
enum { BYTES_PER_FILE_BYTE = 32 };

/* Each question earns this back, so that a long recording of a sound program never runs out. */
#define EARNED_NS (1 * NS_PER_MS)

static atomic_bool is_hurried;
static _Atomic int64_t spent_in_hurry_ns;

void budgets_hurry(void)
{
    is_hurried = true;
}

void budget_init(struct budget *budget, struct str owner, const char *loss,
                 struct warnings *warnings)
{
    *budget = (struct budget){.owner = owner,
                              .loss = loss,
                              .warnings = warnings,
                              .left_ns = MOST_NS,
                              .allowed_bytes = LEAST_BYTES};
}

void budget_allow_for_file(struct budget *budget, uint64_t size)
{
    uint64_t room = MOST_BYTES - budget->allowed_bytes;
    budget->allowed_bytes += size < room / BYTES_PER_FILE_BYTE ? size * BYTES_PER_FILE_BYTE : room;
}

bool budget_refuse(struct budget *budget, const char *reason)
{
    if (!budget->is_spent)
        warnings_add(budget->warnings, "%.*s %s; going on without its %s", STR_ARG(budget->owner),
                     reason, budget->loss);
    budget->is_spent = true;
    return false;
}

static void charge_time(struct budget *budget)
{
    int64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID), spent = now - budget->charged_until_ns;
    budget->charged_until_ns = now;
    budget->left_ns -= spent;
    if (budget->left_ns < 0)
        budget_refuse(budget, "takes too long to read");
    /* Quick answers go on, so that a slow module doesn't cost the others their names. */
    if (is_hurried && atomic_fetch_add(&spent_in_hurry_ns, spent) > HURRIED_NS && spent > EARNED_NS)
        budget_refuse(budget, "takes too long to read after an interrupt");
}

bool budget_begin(struct budget *budget)
{
    if (budget->is_spent)
        return false;
    if (budget->depth++ == 0) {
        budget->charged_until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        budget->checked_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
        if (budget->left_ns < MOST_NS)
            budget->left_ns += EARNED_NS;
    }
    return true;
}

void budget_end(struct budget *budget)
{
    if (--budget->depth == 0)
        charge_time(budget);
}

bool budget_lasts(struct budget *budget)
{
    /* Reading the CPU time takes a system call, so do it only once for each tick of the clock. */
    int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (now != budget->checked_ns && budget->depth)
        charge_time(budget);
    budget->checked_ns = now;
    return !budget->is_spent;
}

uint64_t budget_bytes_left(const struct budget *budget)
{
    return budget->allowed_bytes - budget->taken_bytes;
}

bool budget_take(struct budget *budget, uint64_t bytes)
{
    if (bytes > budget_bytes_left(budget))
        return budget_refuse(budget, "needs too much memory to read");
    budget->taken_bytes += bytes;
    return !budget->is_spent;
}
