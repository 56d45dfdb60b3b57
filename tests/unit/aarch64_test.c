/* The table for aarch64, which every build has. .ci/suites/aarch64 tries it on the real thing. */
#include "unit.h"

#include <errno.h>
#include <stdio.h>

#include "arch/aarch64.h"
#include "symbols/proof/proof.h"

static const uint32_t function[] = {
    0xd503233f, /*  0     paciasp */
    0xa9bd7bfd, /*  1     stp x29,x30,[sp,#-48]! */
    0x910003fd, /*  2     mov x29,sp */
    0xf9000bf3, /*  3     str x19,[sp,#16] */
    0xaa0003f3, /*  4     mov x19,x0 */
    0xb4000060, /*  5     cbz x0,8 */
    0x94000010, /*  6     bl abort */
    0xd4200000, /*  7     brk */
    0xf9400bf3, /*  8     ldr x19,[sp,#16] */
    0xa8c37bfd, /*  9     ldp x29,x30,[sp],#48 */
    0xd50323bf, /* 10     autiasp */
    RET,
};

/* The stub that binds the others, and one for the slot at 0x150008 if it is at 0x135e0. */
static const uint32_t stubs[] = {0xa9bf7bf0, 0x900009f0, 0xf947fe11, 0x913fe210, 0xd61f0220,
                                 0xb00009f0, 0xf9400611, 0x91002210, 0xd61f0220};

/* "sp+48: 19 at -32, pc in 30" for a frame of 48 bytes; empty if nothing is proved. */
static const char *proved(struct str code, size_t index)
{
    static char text[200];
    Elf64_Phdr segment = {PT_LOAD, PF_R | PF_X, .p_vaddr = 0x1000, .p_filesz = code.size};
    struct image image = {
        .pages = {.bytes = (void *)code.data, .size = code.size, .stored_size = code.size},
        .arch = &arch_aarch64,
        .segments = &segment,
        .segment_count = 1};
    struct prover prover = {0};
    struct budget budget = {.allowed_bytes = code.size};
    struct proof proof;
    bool is_proved = prove_rule(&prover, &image, &budget,
                                segment.p_vaddr + index * INSTRUCTION_SIZE, true, &proof);
    prover_deinit(&prover);
    if (!is_proved)
        return "";
    char *end =
        text + sprintf(text, "%s+%d:", proof.cfa.source == SP ? "sp" : "fp", proof.cfa.offset);
    for (const struct place *place = proof.places; place < proof.places + proof.place_count;
         place++) {
        end += place->number == PC ? sprintf(end, " pc") : sprintf(end, " %d", place->number);
        end += place->kind == PLACE_AT_CFA ? sprintf(end, " at %d,", place->offset)
                                           : sprintf(end, " in %d", place->source);
    }
    return text;
}

#define CALL_X1 UINT32_C(0xd63f0020)
#define BYTES(words) ((struct str){(const char *)(words), sizeof(words)})
#define CODE(...) BYTES(((const uint32_t[]){__VA_ARGS__}))

static struct code_window window_at(struct str code, size_t index)
{
    struct code_window window = {0};
    size_t offset = index * INSTRUCTION_SIZE, before = offset < CODE_REACH ? offset : CODE_REACH;
    struct str seen = str_take(str_drop(code, offset - before), before + CODE_REACH);
    memcpy(window.bytes + CODE_REACH - before, seen.data, seen.size);
    return window;
}

TEST(finds_the_caller_at_each_instruction)
{
    const char *const frameless = "sp+0: pc in 30", *const framed = "sp+48: 29 at -48, pc at -40,";
    const char *const saved = "sp+48: 19 at -32, 29 at -48, pc at -40,";
    const char *const expected[] = {
        frameless,
        frameless,
        framed,
        framed,
        saved,
        saved,
        "fp+48: 19 at -32, 29 at -48, pc at -40,",
        "",
        saved,
        framed,
        frameless,
        frameless,
    };
    for (size_t i = 0; i < ARRAY_SIZE(function); i++)
        assert_string_equal(proved(BYTES(function), i), expected[i]);
}

TEST(follows_a_frame_whose_size_is_in_a_register)
{
    /* mov x12,#8192; sub sp,sp,x12; svc; mov x12,#8192; add sp,sp,x12; ret */
    struct str code = CODE(0xd284000c, 0xcb2c63ff, SVC, 0xd284000c, 0x8b2c63ff, RET);
    assert_string_equal(proved(code, 2), "sp+8192: pc in 30");
}

TEST(proves_nothing_where_the_way_to_a_return_is_uncertain)
{
    assert_string_equal(proved(CODE(0x9100001f, RET), 0), ""); /* mov sp,x0 */
    assert_string_equal(proved(CODE(0xd61f0060, RET), 0), ""); /* br x3 */
    assert_string_equal(proved(CODE(0x14000000, RET), 0), ""); /* b . */
    assert_string_equal(proved(CODE(0x17ffff00, RET), 0), ""); /* b, out of the code */
    assert_string_equal(proved(CODE(CALL_X1, RET), 1), "sp+0: pc in 30");
    assert_string_equal(proved(CODE(CALL_X1, RET), 0), "");
}

TEST(gives_no_frame_to_the_function_after_a_call_that_never_returns)
{
    const uint32_t push = 0xa9bf7bfd, set_fp = 0x910003fd;
    /* mov w1,#1; b 0 */
    assert_string_equal(proved(CODE(push, set_fp, CALL_X1, 0x52800021, 0x17fffffc), 3), "");
    /* sub sp,sp,#32; stp x29,x30,[sp,#16]; blr x1; b . */
    assert_string_equal(
        proved(CODE(push, set_fp, CALL_X1, 0xd10083ff, 0xa9017bfd, CALL_X1, 0x14000000), 5), "");
}

static enum landmark landmark_at(struct str code, size_t index)
{
    struct code_window window = window_at(code, index);
    return arch_aarch64.landmark(&window);
}

TEST(knows_the_parent_and_the_child_in_the_clone_of_musl)
{
    struct str code = CODE(MOV_X8(CALL_CLONE), SVC, 0xb4000040, RET, 0xa8c103e1, CALL_X1,
                           MOV_X8(CALL_EXIT), SVC, 0xb9400000);
    for (size_t i = 0; i < 9; i++)
        assert_int_equal(landmark_at(code, i), i < 2 || i == 8 ? LANDMARK_NONE
                                               : i < 4         ? LANDMARK_CLONE
                                                               : LANDMARK_THREAD_START);
}

TEST(knows_the_stubs_of_the_plt)
{
    for (size_t i = 0; i < ARRAY_SIZE(stubs); i++)
        assert_int_equal(landmark_at(BYTES(stubs), i),
                         i && i < 5 ? LANDMARK_HALF_FRAME : LANDMARK_FRAMELESS);
    struct code_window window = window_at(BYTES(stubs), 5);
    assert_int_equal(arch_aarch64.stub_slot(&window, 0x135e0), 0x150008);
    window = window_at(BYTES(stubs), 4);
    assert_int_equal(arch_aarch64.stub_slot(&window, 0x135dc), 0);
}

static struct str call_at(size_t index, int64_t result)
{
    const uint64_t regset[COUNT + 1] = {[X0] = (uint64_t)result, [X8] = 22, [PC] = 0x1000};
    struct registers registers;
    struct blocked_call call;
    assert_true(registers_from_regset(&arch_aarch64, BYTES(regset), &registers, &call, &result));
    struct code_window window = window_at(CODE(MOV_X8(22), SVC, RET), index);
    arch_aarch64.find_call(&window, &registers, &call, &result);
    return arch_syscall_name(&arch_aarch64, call.number);
}

TEST(finds_the_call_of_a_stopped_thread)
{
    assert_str(call_at(0, -EINTR), "");
    assert_str(call_at(1, 3), "epoll_pwait");
    assert_str(call_at(2, -EINTR), "epoll_pwait");
    assert_str(call_at(2, 1), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_caller_at_each_instruction),
        cmocka_unit_test(follows_a_frame_whose_size_is_in_a_register),
        cmocka_unit_test(gives_no_frame_to_the_function_after_a_call_that_never_returns),
        cmocka_unit_test(knows_the_parent_and_the_child_in_the_clone_of_musl),
        cmocka_unit_test(proves_nothing_where_the_way_to_a_return_is_uncertain),
        cmocka_unit_test(knows_the_stubs_of_the_plt),
        cmocka_unit_test(finds_the_call_of_a_stopped_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
