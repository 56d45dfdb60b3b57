#include "record/schedule.h"

#include <linux/sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

void schedule_init(struct schedule *schedule, int64_t period_ns)
{
    *schedule = (struct schedule){.period_ns = period_ns};
    int64_t seed = monotonic_ns();
    memcpy(schedule->random_state, &seed, sizeof schedule->random_state);
}

void schedule_restart(struct schedule *schedule, int64_t now_ns)
{
    schedule->slot_start_ns = now_ns;
    schedule->due_ns =
        now_ns + (int64_t)(erand48(schedule->random_state) * (double)schedule->period_ns);
}

/* Bouncing off the slot's ends leaves every point of it as likely. */
static int64_t next_offset(struct schedule *schedule)
{
    int64_t period_ns = schedule->period_ns;
    int64_t step_ns = (int64_t)((erand48(schedule->random_state) - 0.5) * (double)period_ns);
    int64_t offset_ns = llabs(schedule->due_ns - schedule->slot_start_ns + step_ns);
    return offset_ns < period_ns ? offset_ns : 2 * period_ns - 1 - offset_ns;
}

uint64_t schedule_advance(struct schedule *schedule, int64_t now_ns)
{
    if (schedule->period_ns == 0)
        return 0;
    /* The first round also reads the target's symbols, so the slots start only after it. */
    if (schedule->slot_start_ns == 0)
        schedule_restart(schedule, now_ns);
    int64_t next_ns = schedule->slot_start_ns + schedule->period_ns;
    int64_t missed = now_ns > next_ns ? (now_ns - next_ns) / schedule->period_ns : 0;
    int64_t offset_ns = next_offset(schedule);
    schedule->slot_start_ns = next_ns + missed * schedule->period_ns;
    schedule->due_ns = schedule->slot_start_ns + offset_ns;
    return (uint64_t)missed;
}

bool schedule_wait(const struct schedule *schedule, int64_t deadline_ns)
{
    int64_t now_ns = monotonic_ns();
    if (now_ns >= deadline_ns)
        return false;
    if (now_ns >= schedule->due_ns)
        return true;
    struct timespec wake =
        timespec_of_ns(schedule->due_ns < deadline_ns ? schedule->due_ns : deadline_ns);
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) == 0 &&
           schedule->due_ns < deadline_ns;
}

/* Linux 6.12 and later favour a thread that asks for short turns. Earlier ones ignore it. */
void schedule_ask_for_prompt_wakeups(void)
{
    struct { /* the kernel's sched_attr, which older C libraries lack */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t turn_ns, deadline_ns, period_ns;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_NORMAL)
        return;
    attributes.flags |= SCHED_FLAG_RESET_ON_FORK;
    attributes.turn_ns = 500 * NS_PER_US;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
