/* Takes the place of program.c in a build without BPF. */
#include "capture/bpf/program.h"

#define UNUSED __attribute__((unused))

bool loaded_bpf_load(struct loaded_bpf *program, enum bpf_program_kind kind UNUSED)
{
    program->failure = "this xhstack was built without BPF";
    return false;
}

void loaded_bpf_deinit(struct loaded_bpf *program UNUSED)
{
}

int loaded_bpf_link_thread(struct loaded_bpf *program UNUSED, pid_t tid UNUSED)
{
    return -1;
}

ssize_t loaded_bpf_iterate(int link UNUSED, void *result UNUSED, size_t size UNUSED)
{
    return -1;
}
