#include "capture/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/library.h"
#include "base/str.h"

// clang-format off
#define LIBBPF_FUNCTIONS(X) \
    X(bpf_iter_create) X(bpf_link_create) X(bpf_object__close) X(bpf_object__find_map_fd_by_name) \
    X(bpf_object__load) X(bpf_object__next_program) X(bpf_object__open_mem) X(bpf_program__fd) \
    X(libbpf_set_print)
// clang-format on

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    LIBBPF_FUNCTIONS(DECLARE)
#undef DECLARE
} libbpf;

static const unsigned char registers_object[] __attribute__((aligned(8))) = {
#include "src/capture/registers.bpf.inc"
};
static const unsigned char copy_object[] __attribute__((aligned(8))) = {
#include "src/capture/copy.bpf.inc"
};

static bool load_libbpf(void)
{
#ifdef XHSTACK_STATIC
#define LINK(name) libbpf.name = name;
    LIBBPF_FUNCTIONS(LINK)
#undef LINK
#else
#define ENTRY(name) {#name, &libbpf.name},
    static const struct library_function functions[] = {LIBBPF_FUNCTIONS(ENTRY)};
#undef ENTRY
    struct error *error = library_load("libbpf.so.1", "libbpf1", functions, ARRAY_SIZE(functions));
    if (error) {
        error_free(error);
        return false;
    }
#endif
    libbpf.libbpf_set_print(NULL);
    return true;
}

/* Finding that out by trying would cost tens of milliseconds. */
static bool has_the_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) != 0)
        return true;
    uint64_t held = (uint64_t)sets[1].effective << 32 | sets[0].effective;
    return (held >> CAP_SYS_ADMIN & 1) || (held >> CAP_BPF & held >> CAP_PERFMON & 1);
}

static const char *load(struct loaded_bpf *program, enum bpf_program_kind kind)
{
    static const char forbidden[] = "BPF is not permitted";
    if (!has_the_capabilities())
        return forbidden;
    if (!load_libbpf())
        return "libbpf.so.1 is not installed";
    struct bpf_object *object =
        kind == BPF_READ_REGISTERS
            ? libbpf.bpf_object__open_mem(registers_object, sizeof registers_object, NULL)
            : libbpf.bpf_object__open_mem(copy_object, sizeof copy_object, NULL);
    int result = object ? libbpf.bpf_object__load(object) : -errno;
    if (result != 0) {
        libbpf.bpf_object__close(object);
        if (result == -EPERM)
            return forbidden;
        /* libbpf reads the kernel's types from there. */
        return access("/sys/kernel", F_OK) == 0 ? BPF_KERNEL_TOO_OLD
                                                : "BPF needs /sys to be mounted";
    }
    program->object = object;
    program->fd = libbpf.bpf_program__fd(libbpf.bpf_object__next_program(object, NULL));
    program->map_fd = libbpf.bpf_object__find_map_fd_by_name(object, "copy_area");
    return NULL;
}

bool loaded_bpf_load(struct loaded_bpf *program, enum bpf_program_kind kind)
{
    if (!program->object && !program->failure)
        program->failure = load(program, kind);
    return program->object;
}

static void unlink_thread(struct loaded_bpf *program)
{
    if (program->linked_tid)
        close(program->link);
    program->linked_tid = 0;
}

void loaded_bpf_deinit(struct loaded_bpf *program)
{
    unlink_thread(program);
    if (program->object)
        libbpf.bpf_object__close(program->object);
    program->object = NULL;
}

int loaded_bpf_link_thread(struct loaded_bpf *program, pid_t tid)
{
    if (tid == program->linked_tid)
        return program->link;
    unlink_thread(program);
    union bpf_iter_link_info thread;
    memset(&thread, 0, sizeof thread);
    thread.task.tid = (uint32_t)tid;
    LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &thread,
                .iter_info_len = sizeof thread);
    program->link = libbpf.bpf_link_create(program->fd, 0, BPF_TRACE_ITER, &options);
    if (program->link < 0)
        return -1;
    program->linked_tid = tid;
    return program->link;
}

ssize_t loaded_bpf_iterate(int link, void *result, size_t size)
{
    int iterator = libbpf.bpf_iter_create(link);
    if (iterator < 0)
        return -1;
    ssize_t written = read(iterator, result, size);
    close(iterator);
    return written;
}
