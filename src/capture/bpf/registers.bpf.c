/* A task iterator that xhstack points at one thread. It gives the user registers that the kernel
 * saved when the thread last entered it, which are the current ones while it is off the CPU. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "capture/bpf/shared.h"

/* The kernel lets only programs with such a licence call these helpers. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* libbpf looks up where the running kernel keeps these members. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct {
    unsigned __state;
    int on_cpu;
    unsigned long nvcsw, nivcsw;
};
struct pt_regs {
    long unused;
};
struct bpf_iter_meta {
    struct seq_file *seq;
};
struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};
#pragma clang attribute pop

SEC("iter/task")
int read_registers(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    if (!task)
        return 0;
    struct thread_state state = {
        .switches = task->nvcsw + task->nivcsw,
        .on_cpu = BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu),
        .runnable = task->__state == 0,
    };
    __u32 size = bpf_core_type_size(struct pt_regs);
    if (size > sizeof state.registers)
        size = sizeof state.registers;
    if (bpf_probe_read_kernel(state.registers, size, (void *)bpf_task_pt_regs(task)) == 0)
        bpf_seq_write(context->meta->seq, &state, sizeof state);
    return 0;
}
