/* Runs a command as a sandbox would, with some system calls forbidden.
 *
 *   without CALL[,CALL]... COMMAND...    CALL is perf, bpf, ptrace or vm-readv
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "target.h"

static const struct {
    const char *name;
    unsigned number, error;
} calls[] = {
    {"perf", SYS_perf_event_open, EPERM},
    {"bpf", SYS_bpf, EPERM},
    {"ptrace", SYS_ptrace, EPERM},
    {"vm-readv", SYS_process_vm_readv, ENOSYS},
};

enum { CALLS = sizeof calls / sizeof *calls };

int main(int argc, char **argv)
{
    need(argc > 2, "no command");
    struct sock_filter rules[2 * CALLS + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    for (size_t i = 0; i < CALLS; i++) {
        if (!strstr(argv[1], calls[i].name))
            continue;
        rules[count++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1);
        rules[count++] =
            (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | calls[i].error);
    }
    need(count > 1, "no such call");
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    need(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
    need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) == 0,
         "seccomp");
    execvp(argv[2], argv + 2);
    need(false, argv[2]);
}
