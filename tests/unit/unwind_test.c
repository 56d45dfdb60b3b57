/* The test unwinds itself, so that it can take registers and memory away at will. */
#include "unit.h"

#include <ucontext.h>
#include <unistd.h>

#include "process/live_memory.h"
#include "unwind/unwind.h"

static struct module_cache *cache;
static struct address_space *space;
static struct live_memory live;
static struct native_stack stack;

static int open_self(void **state __attribute__((unused)))
{
    struct maps maps = {0};
    live_memory_init(&live, getpid());
    cache = module_cache_new(NULL);
    space = address_space_new(cache, getpid(), &live.memory);
    assert_ok(maps_read(getpid(), &maps));
    assert_true(address_space_update(space, getpid(), &maps));
    assert_false(address_space_update(space, getpid(), &maps));
    maps_deinit(&maps);
    return 0;
}

static int close_self(void **state __attribute__((unused)))
{
    vector_deinit(&stack.frames);
    address_space_free(space);
    module_cache_free(cache);
    return 0;
}

static struct str name_of(size_t frame)
{
    assert_true(frame < stack.frames.count);
    uint64_t address = frame_lookup_address(&stack.frames.items[frame]);
    const struct location *location = address_space_locate(space, address, DETAIL_SOURCE);
    return location->frames[location->frame_count - 1].function;
}

static struct registers registers_of(const ucontext_t *context)
{
    static const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    uint64_t values[ARRAY_SIZE(order)];
    for (size_t i = 0; i < ARRAY_SIZE(order); i++)
        values[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
    struct registers registers;
    registers_from_perf(values, &registers);
    return registers;
}

TEST(reaches_the_root)
{
    ucontext_t context = {0};
    getcontext(&context);
    struct registers registers = registers_of(&context);
    unwind(space, &registers, &live.memory, &stack);
    assert_int_equal(stack.end, UNWIND_ROOT);
    assert_str(name_of(0), "reaches_the_root");
    assert_str(name_of(stack.frames.count - 2), "__libc_start_main");
    assert_str(name_of(stack.frames.count - 1), "_start");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_the_root),
    };
    return cmocka_run_group_tests(tests, open_self, close_self);
}
