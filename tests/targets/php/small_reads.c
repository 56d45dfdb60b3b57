/* Prints the CPU seconds that one small process_vm_readv of another process takes; with an
 * argument, those of going to sleep for 10 ms and waking again. */
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { READS = 200000, SLEEPS = 200, SLEEP_US = 10000 };

static void print_cost(clock_t start, int times)
{
    printf("%.9f\n", (double)(clock() - start) / CLOCKS_PER_SEC / times);
}

static int time_sleeps(void)
{
    clock_t start = clock();
    for (int i = 0; i < SLEEPS; i++)
        usleep(SLEEP_US);
    print_cost(start, SLEEPS);
    return 0;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        return time_sleeps();
    static char bytes[64] = "in both processes";
    pid_t child = fork();
    if (child < 0)
        return 1;
    if (child == 0)
        return pause();

    struct iovec span = {bytes, sizeof bytes};
    int done = 0;
    clock_t start = clock();
    while (done < READS && process_vm_readv(child, &span, 1, &span, 1, 0) == sizeof bytes)
        done++;
    print_cost(start, READS);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return done < READS;
}
