#include <errno.h>
#include <stdio.h>

#include "fake_php.h"
#include "unit.h"

/* "main():12 f", or the state if there is no stack. */
static const char *read_chain_with(struct fake_php *php, enum php_motion motion,
                                   const struct registers *registers)
{
    static char text[256];
    struct php_stack stack;
    php_thread_read(php->thread, motion, registers, &stack);
    if (stack.state != PHP_RUNNING)
        return stack.state == PHP_IDLE ? "idle" : "unreadable";
    struct buffer chain = {0};
    for (size_t i = stack.frame_count; i-- > 0;) {
        buffer_append(&chain, stack.frames[i].function);
        if (stack.frames[i].line)
            buffer_printf(&chain, ":%u", stack.frames[i].line);
        buffer_append(&chain, i ? STR(" ") : STR(""));
    }
    snprintf(text, sizeof text, "%s", buffer_c_string(&chain));
    buffer_deinit(&chain);
    return text;
}

static const char *read_chain(struct fake_php *php)
{
    return read_chain_with(php, PHP_MAY_BE_RUNNING, NULL);
}

static uint64_t call_from_main(struct fake_php *php, const char *name)
{
    fake_call(php, fake_function(php, NULL, name));
    uint64_t function = fake_function(php, name, NULL);
    fake_call(php, function);
    return function;
}

TEST(a_worker_between_requests_is_idle)
{
    struct fake_php *php = *state;
    call_from_main(php, "f");
    assert_string_equal(read_chain(php), "main():12 f");
    put(php, FAKE_EXECUTOR + LAYOUT(executor_active), 0, 1);
    assert_string_equal(read_chain(php), "idle");
}

TEST(a_known_stack_takes_one_call_of_few_spans)
{
    struct fake_php *php = *state;
    fake_call(php, fake_function(php, NULL, "f"));
    for (int i = 0; i < 39; i++)
        fake_call(php, fake_function(php, "f", "f"));
    for (int i = 0; i < 3; i++)
        read_chain(php);
    php->calls = php->spans = 0;
    assert_memory_equal(read_chain(php), "main():12 f:12 f:12", 19);
    assert_int_equal(php->calls, 1);
    assert_in_range(php->spans, 1, 6);
}

TEST(names_follow_an_address_into_the_next_request)
{
    struct fake_php *php = *state;
    const double times[] = {1000, 1001, 0, 0, 1002};
    for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
        fake_request(php, times[i]);
        call_from_main(php, i % 2 ? "odd" : "eve");
        for (int again = 0; again < 3; again++)
            assert_string_equal(read_chain(php), i % 2 ? "main():12 odd" : "main():12 eve");
    }
}

static void serve(struct fake_php *php, const char *name, const char *script)
{
    fake_request(php, 0);
    call_from_main(php, name);
    php->heap_end += 8192; /* so that the request's text takes a read of its own */
    put(php, FAKE_REQUEST + LAYOUT(request_method), fake_text(php, "GET"), 8);
    put(php, FAKE_REQUEST + LAYOUT(request_script), fake_text(php, script), 8);
}

static size_t last_span_of_request;

static void serve_next(struct fake_php *php)
{
    if (php->spans == last_span_of_request)
        serve(php, "b", "b.php");
}

TEST(frames_never_go_with_the_next_request)
{
    struct fake_php *php = *state;
    php->after_span = serve_next;
    for (last_span_of_request = 1; last_span_of_request < 40; last_span_of_request++) {
        serve(php, "a", "a.php");
        php->spans = 0;
        struct php_stack stack;
        php_thread_read(php->thread, PHP_MAY_BE_RUNNING, NULL, &stack);
        assert_int_equal(stack.frame_count, 2);
        assert_int_equal(stack.frames[0].function.data[0], stack.request.script.data[0]);
    }
}

TEST(a_closure_is_not_remembered_within_a_request)
{
    struct fake_php *php = *state;
    fake_call(php, fake_function(php, NULL, NULL));
    uint64_t closure = fake_function(php, "{closure:a}", NULL);
    put(php, closure + LAYOUT(function_flags), LAYOUT(function_flag_closure), 4);
    fake_call(php, closure);
    assert_string_equal(read_chain(php), "main():12 {closure:a}");
    put(php, closure + LAYOUT(function_name), fake_string(php, "{closure:b}"), 8);
    assert_string_equal(read_chain(php), "main():12 {closure:b}");
}

TEST(a_name_never_holds_the_arrow_of_an_edge)
{
    struct fake_php *php = *state;
    call_from_main(php, "a==>b");
    assert_string_equal(read_chain(php), "main():12 a== >b");
}

TEST(a_line_must_lie_within_its_function)
{
    struct fake_php *php = *state;
    call_from_main(php, "f");
    uint64_t frame = php->leaf, callee = fake_function(php, "g", NULL);
    fake_call(php, callee);
    assert_string_equal(read_chain(php), "main():12 f:12 g");

    /* Lines are remembered until the next request. */
    fake_request(php, 1001);
    uint64_t caller = call_from_main(php, "f");
    callee = fake_function(php, "g", NULL);
    fake_call(php, callee);
    put(php, fake_op(php, caller, FAKE_CALL_OP) + LAYOUT(op_line), 21, 4);
    assert_string_equal(read_chain(php), "main():12 f g");
    put(php, frame + LAYOUT(frame_op), fake_op(php, callee, 1), 8);
    assert_string_equal(read_chain_with(php, PHP_HELD_STILL, NULL), "main():12 f g");
}

TEST(the_running_line_comes_from_registers_that_are_the_interpreters)
{
    struct fake_php *php = *state;
    uint64_t function = call_from_main(php, "f");
    struct registers good = {.known = UINT64_MAX};
    good.values[14] = php->leaf;
    good.values[15] = fake_op(php, function, 3);
    good.values[arch_x86_64.pc] = php->build.execute_ex.address + 8;
    assert_string_equal(read_chain_with(php, PHP_HELD_STILL, &good), "main():12 f:13");

    const unsigned numbers[] = {14, 15, arch_x86_64.pc};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        struct registers other = good;
        other.values[numbers[i]] += 0x1000;
        assert_string_equal(read_chain_with(php, PHP_HELD_STILL, &other), "main():12 f");
    }
}

static uint64_t rivals[2];

/* The leaf's caller keeps changing places with a rival. */
static void swap_callers(struct fake_php *php)
{
    fake_run(php, php->leaf - FAKE_FRAME_SIZE, rivals[php->spans / 2 % 2]);
}

TEST(a_frame_that_has_returned_is_not_given_to_the_next_caller)
{
    struct fake_php *php = *state;
    rivals[0] = fake_function(php, "a", "of_a");
    rivals[1] = fake_function(php, "a", "other");
    put(php, fake_op(php, rivals[1], FAKE_CALL_OP) + LAYOUT(op_line), 19, 4);
    fake_call(php, fake_function(php, NULL, "a"));
    fake_call(php, rivals[0]);
    fake_call(php, fake_function(php, "of_a", NULL));
    php->after_span = swap_callers;
    int found = 0;
    for (int i = 0; i < 100; i++, php->spans++) {
        const char *chain = read_chain(php);
        found += strcmp(chain, "main():12 a:12 of_a") == 0;
        assert_string_not_equal(chain, "main():12 a:19 of_a");
    }
    assert_in_range(found, 50, 100);
}

/* The callback is over, but until a rival takes its caller's place nothing seems to move. */
static void replace_caller_soon(struct fake_php *php)
{
    if (php->calls > 3)
        fake_run(php, php->leaf - FAKE_FRAME_SIZE, rivals[1]);
}

TEST(a_call_that_may_be_over_is_not_believed_at_first_sight)
{
    struct fake_php *php = *state;
    for (int is_generator = 0; is_generator < 2; is_generator++) {
        fake_request(php, 2000 + is_generator);
        rivals[0] = fake_function(php, "a", NULL);
        rivals[1] = fake_function(php, "b", NULL);
        uint64_t callback = fake_function(php, "f", NULL);
        fake_call(php, fake_function(php, NULL, NULL));
        uint64_t caller = fake_call(php, rivals[1]), leaf = fake_call(php, callback);
        php->after_span = NULL;
        for (int i = 0; i < 10; i++)
            assert_string_equal(read_chain(php), "main():12 b:12 f");

        if (is_generator)
            put(php, leaf + LAYOUT(frame_flags), LAYOUT(frame_flag_generator), 4);
        else
            put(php, fake_op(php, callback, FAKE_CALL_OP) + LAYOUT(op_code), LAYOUT(op_return), 1);
        fake_run(php, caller, rivals[0]);
        php->calls = 0;
        php->after_span = replace_caller_soon;
        assert_string_equal(read_chain(php), "main():12 b:12 f");
    }
}

/* Once the first copy is made, both calls return, and a slow one begins. */
static void move_on_to_a_slow_call(struct fake_php *php)
{
    if (php->calls < 4)
        return;
    php->after_span = NULL;
    php->leaf -= 2 * FAKE_FRAME_SIZE;
    php->stack_top -= 2 * FAKE_FRAME_SIZE;
    fake_call(php, rivals[0]);
}

TEST(a_call_too_brief_to_prove_counts_for_its_caller_and_not_for_what_comes_next)
{
    struct fake_php *php = *state;
    rivals[0] = fake_function(php, "slow", NULL);
    uint64_t brief = fake_function(php, "brief", NULL);
    fake_call(php, fake_function(php, NULL, NULL));
    fake_call(php, fake_function(php, "a", NULL));
    fake_call(php, brief);
    assert_string_equal(read_chain(php), "main():12 a:12 brief");

    put(php, fake_op(php, brief, FAKE_CALL_OP) + LAYOUT(op_code), LAYOUT(op_return), 1);
    php->calls = 0;
    php->after_span = move_on_to_a_slow_call;
    assert_string_equal(read_chain(php), "main():12 a");
    assert_string_equal(read_chain(php), "main():12 slow");
}

TEST(a_generator_that_is_being_resumed_is_no_root)
{
    struct fake_php *php = *state;
    uint64_t frame = fake_call(php, fake_function(php, "rows", "f"));
    put(php, frame + LAYOUT(frame_flags), LAYOUT(frame_flag_top) | LAYOUT(frame_flag_generator), 4);
    assert_string_equal(read_chain_with(php, PHP_HELD_STILL, NULL), "unreadable");
    fake_call(php, fake_function(php, "f", NULL));
    assert_string_equal(read_chain_with(php, PHP_HELD_STILL, NULL), "rows:12 f");
}

TEST(an_odd_stack_that_stands_still_is_believed)
{
    struct fake_php *php = *state;
    fake_call(php, fake_function(php, NULL, "alias"));
    fake_call(php, fake_function(php, "f", NULL));
    assert_string_equal(read_chain(php), "main():12 f");
}

TEST(broken_chains_are_unreadable)
{
    struct fake_php *php = *state;
    uint64_t function = call_from_main(php, "f"), middle = php->leaf;
    fake_call(php, function);
    const uint64_t callers[] = {0, middle,         php->leaf,      middle + 1,
                                8, UINT64_MAX - 7, FAKE_HEAP - 512};
    for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
        put(php, middle + LAYOUT(frame_caller), callers[i], 8);
        assert_string_equal(read_chain(php), "unreadable");
        assert_string_equal(read_chain_with(php, PHP_HELD_STILL, NULL), "unreadable");
    }
}

TEST(broken_names_are_unreadable)
{
    struct fake_php *php = *state;
    uint64_t name = get(php, call_from_main(php, "name") + LAYOUT(function_name));
    const uint64_t lengths[] = {0, 3, 1 << 20, UINT64_MAX};
    for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
        put(php, name + LAYOUT(string_length), lengths[i], 8);
        assert_string_equal(read_chain(php), "unreadable");
    }
}

static uint64_t next_random(void)
{
    static uint64_t count;
    count++;
    return hash_bytes(&count, sizeof count);
}

TEST(memory_may_hold_anything)
{
    struct fake_php *php = *state;
    int unreadable = 0;
    for (int round = 0; round < 3000; round++) {
        memset(php->bytes, 0, FAKE_HEAP - FAKE_BASE);
        fake_request(php, 2000 + round);
        fake_call(php, call_from_main(php, "f"));
        const uint64_t areas[] = {FAKE_EXECUTOR + 448, FAKE_REQUEST, FAKE_STACK, FAKE_HEAP};
        for (int i = 0; i < 12; i++) {
            uint64_t target = areas[next_random() % 4] + next_random() % 128 * 8;
            uint64_t values[] = {next_random(), next_random() % 4, -(next_random() % 64) * 8,
                                 areas[next_random() % 4] + next_random() % 128 * 8,
                                 FAKE_BASE + FAKE_SIZE - next_random() % 64 * 8};
            put(php, target, values[next_random() % ARRAY_SIZE(values)], 8);
        }
        php->calls = 0;
        enum php_motion motion = round % 2 ? PHP_HELD_STILL : PHP_MAY_BE_RUNNING;
        unreadable += strcmp(read_chain_with(php, motion, NULL), "unreadable") == 0;
        assert_in_range(php->calls, 1, 1000);
    }
    assert_in_range(unreadable, 100, 2900);
}

static size_t read_nothing(struct memory *memory, const struct memory_span *spans, size_t count)
{
    (void)memory, (void)spans, (void)count;
    return 0;
}

static size_t reads_before_exit;

static void exit_soon(struct fake_php *php)
{
    if (php->calls == reads_before_exit)
        php->memory.read = read_nothing;
}

TEST(a_php_that_exits_while_it_is_identified_is_no_fault)
{
    enum { BUCKETS = 16, USED = 24 };
    struct fake_php *php = *state;
    uint64_t registry = fake_alloc(php, 32), bucket = fake_alloc(php, 32);
    put(php, registry + BUCKETS, bucket, 8);
    put(php, registry + USED, 2, 4);
    put(php, bucket, fake_alloc(php, 256), 8); /* a module that isn't Core */
    php->after_span = exit_soon;
    for (reads_before_exit = 0; reads_before_exit < 4; reads_before_exit++) {
        php->memory.read = fake_read;
        php->calls = 0;
        struct error *error = php_identify(&php->memory, registry, &(struct php_identity){0});
        assert_int_equal(error->code, reads_before_exit ? EAGAIN : 0);
        error_free(error);
    }
}

/* Where PHP's struct has them on x86-64. */
enum { HAS_VARIABLES = 8288, REQUEST_URI_SLOT = 8296 + 35 * 8, REQUEST_URI_HASH = 1955 };

static struct php_request read_request(struct fake_php *php)
{
    static double time = 5000;
    uint64_t heap_end = php->heap_end;
    fake_request(php, ++time);
    php->heap_end = heap_end;
    struct php_stack stack;
    php_thread_read(php->thread, PHP_HELD_STILL, NULL, &stack);
    assert_int_equal(stack.state, PHP_RUNNING);
    return stack.request;
}

TEST(a_fastcgi_request_is_checked_on_each_read)
{
    struct fake_php *php = *state;
    uint64_t request = fake_alloc(php, 10000), variable = fake_alloc(php, 48);
    put(php, FAKE_REQUEST + LAYOUT(request_context), request, 8);
    put(php, FAKE_REQUEST + LAYOUT(request_uri), fake_text(php, "/index.php"), 8);
    const struct {
        uint64_t address, value;
        size_t size;
    } members[] = {
        {request + HAS_VARIABLES, 1, 4},
        {request + REQUEST_URI_SLOT, variable, 8},
        {variable, REQUEST_URI_HASH, 4},
        {variable + 4, strlen("REQUEST_URI"), 4},
        {variable + 8, fake_text(php, "REQUEST_URI"), 8},
        {variable + 16, strlen("/pay?card=1"), 4},
        {variable + 24, fake_text(php, "/pay?card=1"), 8},
    };
    for (size_t i = 0; i < ARRAY_SIZE(members); i++)
        put(php, members[i].address, members[i].value, members[i].size);
    put(php, variable + 32, variable, 8); /* a chain without an end */
    assert_str(read_request(php).uri, "/pay?card=***");
    assert_str(read_request(php).path, "/pay");

    for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
        put(php, members[i].address, members[i].value + 1, members[i].size);
        assert_str(read_request(php).uri, "");
        put(php, members[i].address, members[i].value, members[i].size);
    }
}

TEST(a_query_keeps_only_its_names)
{
    const char *cases[][2] = {
        {"/a", "/a"},
        {"/a?", "/a"},
        {"/a?x=1&y=2=3&z=", "/a?x=***&y=***&z="},
        {"/a?s3cret", "/a?***"},
        {"/a?czNjcmV0IQ==", "/a?***"},
        {"/a?x=1;y=2?z", "/a?x=***"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct buffer hidden = {0};
        request_hide_query(str_of(cases[i][0]), &hidden);
        assert_str(buffer_str(&hidden), cases[i][1]);
        buffer_deinit(&hidden);
    }
}

TEST(memory_in_use_is_read_in_the_same_call_as_the_stack)
{
    struct fake_php *php = *state;
    enum { ADDED_MEMBERS = 16 };
    LAYOUT(chunk_size) = 0x2000;
    uint64_t chunk = FAKE_STACK + 4 * 0x2000, heap = chunk + 64;
    put(php, chunk + LAYOUT(chunk_heap), heap, 8);
    put(php, heap + LAYOUT(heap_mapped), LAYOUT(chunk_size), 8);
    put(php, heap + LAYOUT(heap_main_chunk) + ADDED_MEMBERS, chunk, 8);
    put(php, FAKE_STACK + LAYOUT(chunk_heap), heap, 8);
    call_from_main(php, "f");
    for (int i = 0; i < 3; i++)
        assert_string_equal(read_chain(php), "main():12 f");

    put(php, heap + LAYOUT(heap_used), 500, 8);
    put(php, heap + LAYOUT(heap_peak), 400, 8);
    put(php, heap + LAYOUT(heap_limit), UINT64_MAX, 8);
    php->calls = 0;
    struct php_stack stack;
    php_thread_read(php->thread, PHP_MAY_BE_RUNNING, NULL, &stack);
    assert_int_equal(php->calls, 1);
    assert_int_equal(stack.memory.used, 500);
    assert_int_equal(stack.memory.peak, 500);
    assert_int_equal(stack.memory.limit, -1);
}

TEST(only_the_name_of_a_session_file_loses_its_id)
{
    static const char *const cases[][2] = {
        {"/var/lib/php/sess_a1-B,2", "/var/lib/php/sess_***"},
        {"/tmp/sess_a1 (deleted)", "/tmp/sess_*** (deleted)"},
        {"flock sess_a1 cat /tmp/sess_b2", "flock sess_*** cat /tmp/sess_***"},
        {"/tmp/sess_42u176skhj3bul9h3oc7chko5m.lock", "/tmp/sess_***.lock"},
        {"/app/sess_handler.php", "/app/sess_handler.php"},
        {"/sess_files/assess_risk", "/sess_files/assess_risk"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_str(php_hide_session_ids(str_of(cases[i][0]), &arena), cases[i][1]);
    arena_deinit(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE_TEST(a_worker_between_requests_is_idle),
        FAKE_TEST(a_known_stack_takes_one_call_of_few_spans),
        FAKE_TEST(memory_in_use_is_read_in_the_same_call_as_the_stack),
        FAKE_TEST(names_follow_an_address_into_the_next_request),
        FAKE_TEST(frames_never_go_with_the_next_request),
        FAKE_TEST(a_closure_is_not_remembered_within_a_request),
        FAKE_TEST(a_name_never_holds_the_arrow_of_an_edge),
        FAKE_TEST(a_line_must_lie_within_its_function),
        FAKE_TEST(the_running_line_comes_from_registers_that_are_the_interpreters),
        FAKE_TEST(a_frame_that_has_returned_is_not_given_to_the_next_caller),
        FAKE_TEST(a_call_that_may_be_over_is_not_believed_at_first_sight),
        FAKE_TEST(a_call_too_brief_to_prove_counts_for_its_caller_and_not_for_what_comes_next),
        FAKE_TEST(a_generator_that_is_being_resumed_is_no_root),
        FAKE_TEST(an_odd_stack_that_stands_still_is_believed),
        FAKE_TEST(broken_chains_are_unreadable),
        FAKE_TEST(broken_names_are_unreadable),
        FAKE_TEST(memory_may_hold_anything),
        FAKE_TEST(a_php_that_exits_while_it_is_identified_is_no_fault),
        FAKE_TEST(a_fastcgi_request_is_checked_on_each_read),
        cmocka_unit_test(a_query_keeps_only_its_names),
        cmocka_unit_test(only_the_name_of_a_session_file_loses_its_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
