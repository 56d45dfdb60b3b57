#include <unistd.h>

void calledBack(void);

static volatile unsigned counter;

void c_park(void)
{
    for (;;)
        pause();
}

void c_spin(void)
{
    for (int i = 0; i < 1000; i++)
        counter++;
}

void c_call_back(void)
{
    calledBack();
    counter++;
}
