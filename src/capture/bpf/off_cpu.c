#include "capture/bpf/off_cpu.h"

#include <errno.h>

#include "capture/bpf/shared.h"

static bool read_state(int link, struct thread_state *state)
{
    return loaded_bpf_iterate(link, state, sizeof *state) == sizeof *state;
}

static void take_registers(struct snapshot *snapshot, const struct thread_state *state)
{
    uint64_t regset[MOST_SAVED_REGISTERS] = {0};
    memcpy(regset, state->registers, snapshot->arch->saved_registers_size);
    snapshot->arch->read_saved_registers(regset, &snapshot->registers, &snapshot->call);
}

static enum capture_result check_stayed_off_cpu(int link, const struct capture *capture,
                                                const struct thread_state *before)
{
    /* The scheduler's counters are much cheaper to read, and mostly prove it. */
    struct activity activity;
    if (capture->activity.counts_arrivals && probe_activity(capture->probe, &activity) &&
        activity_equal(&activity, &capture->activity))
        return CAPTURED;
    struct thread_state after;
    if (!read_state(link, &after))
        return CAPTURE_GONE;
    return after.on_cpu || after.switches != before->switches ? CAPTURE_RUNNING : CAPTURED;
}

static enum capture_result copy_while_off_cpu(int link, struct capture *capture)
{
    struct thread_state before;
    if (!probe_activity(capture->probe, &capture->activity) || !read_state(link, &before))
        return CAPTURE_GONE;
    if (before.on_cpu)
        return CAPTURE_RUNNING;
    take_registers(capture->snapshot, &before);
    if (!capture->snapshot->call.pc)
        return CAPTURE_NO_USER_STACK;
    capture_copy(capture, true);
    enum capture_result result = check_stayed_off_cpu(link, capture, &before);
    if (result != CAPTURED)
        return result;
    capture->was_running = before.runnable;
    capture->is_settled = !before.runnable;
    return CAPTURED;
}

enum capture_result capture_off_cpu(struct loaded_bpf *program, struct capture *capture)
{
    if (!loaded_bpf_load(program, BPF_READ_REGISTERS))
        return CAPTURE_UNAVAILABLE;
    int link = loaded_bpf_link_thread(program, capture->probe->tid);
    if (link < 0) {
        /* An older kernel would run the program on every thread of the machine. */
        if (errno == E2BIG || errno == EINVAL) {
            loaded_bpf_deinit(program);
            program->failure = BPF_KERNEL_TOO_OLD;
        }
        return CAPTURE_UNAVAILABLE;
    }
    return copy_while_off_cpu(link, capture);
}
