/* Measures, from the inside, how long a stack tool stops its target.
 *
 *   stall SLEEPERS
 *
 * Parks SLEEPERS threads 20 frames deep, then spins reading the clock. Each
 * SIGUSR1 prints "<longest gap> <sum of gaps>" in microseconds since the last
 * one. Pin it to one core and the tool to another, or the scheduler's own
 * pauses are counted too. Ends by itself after two minutes.
 */
#include <signal.h>
#include <time.h>

#include "target.h"

enum { DEPTH = 20, SHORTEST_GAP_US = 5 };

static volatile sig_atomic_t report_wanted;

static void want_report(int signal_number)
{
    (void)signal_number;
    report_wanted = 1;
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

FRAME void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        for (int i = 0; i < LIFETIME_S; i++)
            sleep(1);
    KEEP_FRAME();
}

static void *sleeper(void *unused)
{
    descend(DEPTH);
    return unused;
}

FRAME void watch_clock(void)
{
    double longest = 0, sum = 0, last = now_us();
    for (;;) {
        double now = now_us(), gap = now - last;
        last = now;
        if (gap > SHORTEST_GAP_US) {
            sum += gap;
            longest = gap > longest ? gap : longest;
        }
        if (report_wanted) {
            report_wanted = 0;
            printf("%.0f %.0f\n", longest, sum);
            fflush(stdout);
            longest = sum = 0;
            last = now_us();
        }
    }
}

int main(int argc, char **argv)
{
    long sleepers = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long i = 0; i < sleepers; i++)
        spawn(sleeper, NULL);
    signal(SIGUSR1, want_report);
    become_target();
    ready();
    watch_clock();
}
