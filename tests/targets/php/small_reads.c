/* Prints the CPU seconds that one small process_vm_readv of another process takes. */
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { READS = 200000 };

int main(void)
{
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
    printf("%.9f\n", (double)(clock() - start) / CLOCKS_PER_SEC / READS);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return done < READS;
}
