/* Waits in a function that has no frame, called from two places in turn. Only a link register tells
 * them apart: sp, pc, the arguments and the stack's bytes are the same.
 *
 *   leaf FIFO    (prints "ready"; each byte from the FIFO moves it to the other place)
 */
#include <fcntl.h>
#include <sys/syscall.h>

#include "target.h"

FRAME void takes_turns(int fd)
{
    static char byte;
    ready();
    while (forever) {
        syscall(SYS_read, fd, &byte, 1, 0, 0, 0); /* the first place */
        syscall(SYS_read, fd, &byte, 1, 0, 0, 0); /* the second place */
    }
}

int main(int argc, char **argv)
{
    become_target();
    int fd = open(argv[argc - 1], O_RDWR);
    need(fd >= 0, "open");
    takes_turns(fd);
    return 0;
}
