/* The test unwinds itself, so that it can take registers and memory away at will. */
#include "unit.h"

#include <alloca.h>
#include <dwarf.h>
#include <ucontext.h>
#include <unistd.h>

#include "process/live_memory.h"
#include "unwind/expression.h"
#include "unwind/unwind.h"

enum { RBX = 3 }; /* which sanitized frames may be based on */

static struct module_cache *cache;
static struct address_space *space;
static struct live_memory live;
static struct native_stack stack;

static int open_self(void **state __attribute__((unused)))
{
    struct maps maps = {0};
    live_memory_init(&live, getpid());
    cache = module_cache_new(NULL);
    space = address_space_new(cache, arch_of_host(), getpid(), &live.memory);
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
#ifdef __aarch64__
    uint64_t values[MOST_REGISTERS];
    memcpy(values, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    values[arch_aarch64.sp] = context->uc_mcontext.sp;
    values[arch_aarch64.pc] = context->uc_mcontext.pc;
#else
    static const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    uint64_t values[ARRAY_SIZE(order)];
    for (size_t i = 0; i < ARRAY_SIZE(order); i++)
        values[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
#endif
    struct registers registers;
    registers_from_perf(arch_of_host(), values, &registers);
    return registers;
}

TEST(reaches_the_root)
{
    ucontext_t context = {0};
    getcontext(&context);
    struct registers registers = registers_of(&context);
    unwind(&(struct unwinder){.space = space}, &registers, &live.memory, &stack);
    assert_int_equal(stack.end, UNWIND_ROOT);
    assert_str(name_of(0), "reaches_the_root");
    assert_str(name_of(stack.frames.count - 2), "__libc_start_main");
    assert_str(name_of(stack.frames.count - 1), "_start");
}

/* Unwinds from a frame that is based on the frame pointer, without the registers in `hidden`. */
__attribute__((noinline)) static void unwind_here(size_t size, uint64_t hidden,
                                                  struct memory *memory)
{
    ucontext_t *context = alloca(size);
    memset(context, 0, size);
    getcontext(context);
    struct registers registers = registers_of(context);
    registers.known &= ~hidden;
    unwind(&(struct unwinder){.space = space}, &registers, memory, &stack);
    __asm__ volatile("" ::: "memory");
}

static volatile size_t context_size = sizeof(ucontext_t);

TEST(says_when_a_register_is_needed)
{
    unwind_here(context_size, arch_of_host()->preserved, &live.memory);
    assert_int_equal(stack.end, UNWIND_NEEDS_REGISTER);
    assert_int_equal(stack.frames.count, 1);
}

TEST(does_without_registers_that_no_frame_needs)
{
    const struct arch *arch = arch_of_host();
    uint64_t needed = REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->pc) | REGISTER_BIT(arch->fp) |
                      REGISTER_BIT(RBX);
    unwind_here(context_size, ~needed, &live.memory);
    assert_int_equal(stack.end, UNWIND_ROOT);
    assert_str(name_of(1), "does_without_registers_that_no_frame_needs");
}

static uint64_t readable_end;

static size_t read_part(struct memory *memory __attribute__((unused)),
                        const struct memory_span *spans, size_t count)
{
    return spans->address < readable_end ? live.memory.read(&live.memory, spans, count) : 0;
}

TEST(says_which_memory_is_needed)
{
    readable_end = (uintptr_t)__builtin_frame_address(0);
    unwind_here(context_size, 0, &(struct memory){read_part});
    assert_int_equal(stack.end, UNWIND_NEEDS_MEMORY);
    assert_int_equal(stack.end_address, readable_end + sizeof(void *));
    assert_int_equal(stack.frames.count, 2);
}

TEST(says_when_no_code_is_known)
{
    struct registers registers;
    registers_from_blocked_call(arch_of_host(), &(struct blocked_call){.pc = (uintptr_t)&stack},
                                &registers);
    unwind(&(struct unwinder){.space = space}, &registers, &live.memory, &stack);
    assert_int_equal(stack.end, UNWIND_NOT_MAPPED);
    assert_int_equal(stack.end_address, (uintptr_t)&stack);
}

/* Register n holds 100 n, and each word its own address plus 1. */
static bool get_register(struct expression_inputs *inputs __attribute__((unused)), uint64_t number,
                         uint64_t *value)
{
    *value = 100 * number;
    return true;
}

static bool get_word(struct expression_inputs *inputs __attribute__((unused)), uint64_t address,
                     uint64_t *value)
{
    *value = address + 1;
    return address != 0;
}

/* -1 on failure. The operations are taken to be three bytes each. */
static int64_t evaluate(const Dwarf_Op *operations, size_t count)
{
    struct expression *expression = xmalloc(sizeof *expression + count * sizeof *operations);
    expression->count = count;
    for (size_t i = 0; i < count; i++) {
        expression->operations[i] = operations[i];
        expression->operations[i].offset = 3 * i;
    }
    uint64_t result;
    bool done = expression_evaluate(
        expression, 5000, &(struct expression_inputs){get_register, get_word, 0}, &result);
    free(expression);
    return done ? (int64_t)result : -1;
}

// clang-format off
#define OP(name, operand) {.atom = DW_OP_##name, .number = (uint64_t)(operand)}
// clang-format on
#define EVALUATE(...) evaluate((Dwarf_Op[]){__VA_ARGS__}, ARRAY_SIZE(((Dwarf_Op[]){__VA_ARGS__})))

TEST(evaluates_expressions)
{
    /* A PLT stub's base, once it has pushed. */
    assert_int_equal(EVALUATE(OP(breg7, 8), OP(breg16, 11), OP(lit15, 0), OP(and, 0), OP(lit11, 0),
                              OP(ge, 0), OP(lit3, 0), OP(shl, 0), OP(plus, 0)),
                     716);
    assert_int_equal(EVALUATE(OP(breg6, -8), OP(deref, 0)), 593);
    assert_int_equal(EVALUATE(OP(lit8, 0), OP(call_frame_cfa, 0), OP(swap, 0), OP(minus, 0)), 4992);
    assert_int_equal(EVALUATE(OP(lit7, 0), OP(lit1, 0), OP(bra, 3), OP(lit9, 0), OP(nop, 0)), 7);
}

TEST(refuses_bad_expressions)
{
    assert_int_equal(EVALUATE(OP(lit1, 0), OP(plus, 0)), -1);
    assert_int_equal(EVALUATE(OP(lit0, 0), OP(deref, 0)), -1);
    assert_int_equal(EVALUATE(OP(lit1, 0), OP(skip, -3)), -1);
    assert_int_equal(EVALUATE(OP(lit1, 0), OP(dup, 0), OP(skip, -6)), -1);
    assert_int_equal(EVALUATE(OP(lit1, 0), OP(lit1, 0), OP(xderef, 0)), -1);
}

int main(void)
{
    unsetenv("DEBUGINFOD_URLS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_the_root),
        cmocka_unit_test(says_when_a_register_is_needed),
        cmocka_unit_test(does_without_registers_that_no_frame_needs),
        cmocka_unit_test(says_which_memory_is_needed),
        cmocka_unit_test(says_when_no_code_is_known),
        cmocka_unit_test(evaluates_expressions),
        cmocka_unit_test(refuses_bad_expressions),
    };
    return cmocka_run_group_tests(tests, open_self, close_self);
}
