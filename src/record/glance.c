#include "record/glance.h"

#include "base/clock.h"
#include "record/idle.h"

/* One spared round and the gap to the next, with room for that to be late. */
enum { MOST_SPARED_PERIODS = 5 };

/* INT64_MAX if it isn't known. */
static int64_t request_age(const struct php_stack *php)
{
    int64_t age_ns = clock_ns(CLOCK_REALTIME) - php->request.start_ns;
    return php->state == PHP_RUNNING && php->request.start_ns && age_ns >= 0 ? age_ns : INT64_MAX;
}

void glance_note_stack(struct glance *glance, const struct thread_stack *stack, int64_t period_ns)
{
    const struct php_stack *php = &stack->php;
    glance->was_spared = false;
    glance->serves_requests |= php->request.method.size && php->request.start_ns;
    glance->is_calm =
        glance->serves_requests &&
        (php->state == PHP_IDLE ? thread_stack_is_idle(stack) : request_age(php) < period_ns);
}

bool glance_spares_stack(struct glance *glance, struct php_process *php, pid_t tid,
                         int64_t period_ns)
{
    if (!glance->is_calm)
        return false;
    struct php_stack seen;
    php_glance(php, tid, &seen);
    glance->is_calm = seen.state == PHP_IDLE || request_age(&seen) < period_ns;
    glance->was_spared |= glance->is_calm;
    return glance->is_calm;
}

int64_t glance_stack_start(const struct glance *glance, const struct thread_stack *stack,
                           int64_t period_ns)
{
    int64_t age_ns = glance->was_spared ? request_age(&stack->php) : INT64_MAX;
    if (age_ns > MOST_SPARED_PERIODS * period_ns)
        return stack->time_ns;
    int64_t start_ns = monotonic_ns() - age_ns;
    return start_ns < stack->time_ns ? start_ns : stack->time_ns;
}
