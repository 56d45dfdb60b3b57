#include "unit.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/ptrace/restart.h"
#include "capture/snapshot.h"
#include "process/live_memory.h"
#include "process/maps_check.h"
#include "process/task.h"
#include "process/thread_pointer.h"

TEST(maps_keep_odd_paths_and_skip_what_is_no_mapping)
{
    struct maps maps = {0};
    maps_parse(STR("1000-2000 r-xp 00003000 fe:01 77    /opt/my app/a.so (deleted)\n"
                   "nonsense\n"
                   "2000-3000 rw-p 00000000 00:00 0 \n"),
               &maps);
    const struct mapping *file = maps_find(&maps, 0x1fff), *anonymous = maps_find(&maps, 0x2000);
    assert_str(file->path, "/opt/my app/a.so");
    assert_true(file->deleted && file->executable && file->offset == 0x3000 && file->inode == 77);
    assert_true(anonymous->writable && anonymous->path.size == 0);
    assert_null(maps_find(&maps, 0x3000));
    maps_deinit(&maps);
}

static void *map_new_file(const char *name, void *address)
{
    int fd = memfd_create(name, 0);
    void *mapped = mmap(address, 4096, PROT_READ, MAP_PRIVATE | (address ? MAP_FIXED : 0), fd, 0);
    close(fd);
    return mapped;
}

TEST(a_file_that_takes_the_place_of_another_is_noticed_in_both_ways)
{
    for (int by_link = 0; by_link <= 1; by_link++) {
        void *address = map_new_file("first", NULL);
        struct maps maps = {0};
        assert_ok(maps_read(getpid(), &maps));
        const struct mapping *mapping = maps_find(&maps, (uintptr_t)address);
        struct maps_check check;
        maps_check_init(&check);
        check.by_link = by_link;

        assert_true(maps_check_holds(&check, getpid(), mapping));
        map_new_file("second", address);
        assert_false(maps_check_holds(&check, getpid(), mapping));
        munmap(address, 4096);
        assert_false(maps_check_holds(&check, getpid(), mapping));
        maps_check_deinit(&check);
        maps_deinit(&maps);
    }
}

TEST(a_thread_name_may_look_like_the_fields_after_it)
{
    pthread_setname_np(pthread_self(), "a) Z 1 (b");
    struct task_stat stat;
    assert_true(task_read_stat(getpid(), getpid(), &stat));
    assert_string_equal(stat.name, "a) Z 1 (b");
    assert_true(stat.state == 'R' && stat.parent == getppid() && !stat.exiting);
}

TEST(the_thread_pointer_is_found_without_registers)
{
    struct live_memory live;
    live_memory_init(&live, getpid());
    assert_int_equal(thread_pointer_find(arch_of_host(), getpid(), &live.memory), pthread_self());
}

static uint64_t descriptor_before(const uint64_t *tls, pid_t tid)
{
    struct live_memory live;
    live_memory_init(&live, getpid());
    return thread_pointer_below(&arch_aarch64, (uintptr_t)tls, tid, &live.memory);
}

TEST(aarch64s_thread_pointer_is_found_below_the_tls_also_in_a_container)
{
    enum { TID = 26, LIST = 28, FUTEX_OFFSET, SIZE = 232 };
    static uint64_t words[1024] = {[TID] = 7, [FUTEX_OFFSET] = (uint64_t)-32};
    assert_int_equal(descriptor_before(words + SIZE, 7), (uintptr_t)words);
    words[LIST] = (uintptr_t)&words[LIST];
    assert_int_equal(descriptor_before(words + SIZE, 4321), (uintptr_t)words);
}

TEST(aarch64s_thread_pointer_is_found_on_musl)
{
    enum { SELF, PREVIOUS, NEXT, ROBUST_LIST = 15, SIZE = 25 };
    static uint64_t words[SIZE];
    words[SELF] = words[PREVIOUS] = words[NEXT] = (uintptr_t)words;
    words[ROBUST_LIST] = (uintptr_t)&words[ROBUST_LIST];
    assert_int_equal(descriptor_before(words + SIZE, 7), (uintptr_t)words);
}

TEST(only_calls_that_lose_nothing_by_it_are_restarted)
{
    struct blocked_call forever = {SYS_epoll_pwait, {3, 0, 1, UINT32_MAX}, 0, 0};
    struct blocked_call timed = {SYS_epoll_pwait, {3, 0, 1, 100}, 0, 0};
    struct blocked_call closing = {.number = SYS_close};
    assert_true(call_should_restart(arch_of_host(), &forever, -EINTR, false));
    assert_false(call_should_restart(arch_of_host(), &forever, 1, true));
    assert_false(call_should_restart(arch_of_host(), &timed, -EINTR, false));
    assert_true(call_should_restart(arch_of_host(), &timed, -EINTR, true));
    assert_false(call_should_restart(arch_of_host(), &closing, -EINTR, true));
}

TEST(a_snapshot_keeps_within_its_stack_and_widens_on_demand)
{
    const size_t page = 4096, size = 1 << 20;
    char *stack = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + page, size, PROT_READ | PROT_WRITE);
    const uint64_t bottom = (uintptr_t)stack + page, top = bottom + size;
    stack[page + size - 1] = 42;
    struct maps maps = {0};
    assert_ok(maps_read(getpid(), &maps));
    struct live_memory live;
    live_memory_init(&live, getpid());
    struct stack_plan plan = {0};
    struct snapshot snapshot;
    snapshot_init(&snapshot);
    snapshot.registers.values[snapshot.arch->sp] = bottom;

    char byte = 0;
    snapshot_copy_stack(&snapshot, &plan, &maps, &live.memory);
    assert_true(memory_read(&snapshot.memory, bottom, 1, &byte));
    assert_false(memory_read(&snapshot.memory, top - 1, 1, &byte));
    assert_false(stack_plan_widen(&plan, &snapshot, &maps, bottom, top));
    assert_true(stack_plan_widen(&plan, &snapshot, &maps, bottom, top - 1));
    snapshot_copy_stack(&snapshot, &plan, &maps, &live.memory);
    assert_true(memory_read(&snapshot.memory, top - 1, 1, &byte) && byte == 42);

    snapshot_deinit(&snapshot);
    maps_deinit(&maps);
    munmap(stack, size + 2 * page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_keep_odd_paths_and_skip_what_is_no_mapping),
        cmocka_unit_test(a_file_that_takes_the_place_of_another_is_noticed_in_both_ways),
        cmocka_unit_test(a_thread_name_may_look_like_the_fields_after_it),
        cmocka_unit_test(the_thread_pointer_is_found_without_registers),
        cmocka_unit_test(aarch64s_thread_pointer_is_found_below_the_tls_also_in_a_container),
        cmocka_unit_test(aarch64s_thread_pointer_is_found_on_musl),
        cmocka_unit_test(only_calls_that_lose_nothing_by_it_are_restarted),
        cmocka_unit_test(a_snapshot_keeps_within_its_stack_and_widens_on_demand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
