/* The memory of a PHP 8.2 that never was, for tests to arrange and to spoil. */
#pragma once

#include "php/request.h"
#include "php/stack/thread.h"

enum {
    FAKE_BASE = 0x7000000,
    FAKE_SIZE = 1 << 20,
    FAKE_EXECUTOR = FAKE_BASE,
    FAKE_REQUEST = FAKE_BASE + 0x1000,
    FAKE_STACK = FAKE_BASE + 0x2000,
    FAKE_HEAP = FAKE_BASE + 0x10000,
    FAKE_FRAME_SIZE = 128,
    FAKE_OP_COUNT = 4,
    FAKE_CALL_OP = 2,
};

struct fake_php {
    struct memory memory;
    struct php_build build;
    struct php_thread *thread;
    uint64_t heap_end, stack_top, leaf;
    size_t calls, spans;
    void (*after_span)(struct fake_php *php); /* the program, running while it is read */
    char bytes[FAKE_SIZE];
};

#define LAYOUT(member) (php->build.layout.member)

static inline size_t fake_read(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct fake_php *php = container_of(memory, struct fake_php, memory);
    size_t total = 0;
    php->calls++;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = spans[i].address - FAKE_BASE;
        if (offset >= FAKE_SIZE)
            break;
        size_t size = spans[i].size < FAKE_SIZE - offset ? spans[i].size : FAKE_SIZE - offset;
        memcpy(spans[i].bytes, php->bytes + offset, size);
        total += size;
        php->spans++;
        if (php->after_span)
            php->after_span(php);
        if (size < spans[i].size)
            break;
    }
    return total;
}

static inline void put(struct fake_php *php, uint64_t address, uint64_t value, size_t size)
{
    memcpy(php->bytes + (address - FAKE_BASE), &value, size);
}

static inline uint64_t get(const struct fake_php *php, uint64_t address)
{
    return load_u64(php->bytes + (address - FAKE_BASE));
}

static inline uint64_t fake_alloc(struct fake_php *php, size_t size)
{
    uint64_t address = php->heap_end;
    php->heap_end += (size + 7) / 8 * 8;
    memset(php->bytes + (address - FAKE_BASE), 0, size);
    return address;
}

static inline uint64_t fake_text(struct fake_php *php, const char *text)
{
    uint64_t address = fake_alloc(php, strlen(text) + 1);
    memcpy(php->bytes + (address - FAKE_BASE), text, strlen(text) + 1);
    return address;
}

static inline uint64_t fake_string(struct fake_php *php, const char *text)
{
    uint64_t address = fake_alloc(php, LAYOUT(string_bytes));
    put(php, address + LAYOUT(string_length), strlen(text), 8);
    fake_text(php, text);
    return address;
}

static inline uint64_t fake_op(const struct fake_php *php, uint64_t function, unsigned index)
{
    return get(php, function + LAYOUT(function_ops)) + index * LAYOUT(op_size);
}

/* Lines 10 to 20 of /srv/app/a.php, with a call at line 12 of `callee`, or if that is NULL, of
 * whatever a variable holds. Without a name, it is the file's own code. */
static inline uint64_t fake_function(struct fake_php *php, const char *name, const char *callee)
{
    uint64_t function = fake_alloc(php, LAYOUT(function_size));
    put(php, function + LAYOUT(function_type), LAYOUT(function_type_user), 1);
    put(php, function + LAYOUT(function_name), name ? fake_string(php, name) : 0, 8);
    put(php, function + LAYOUT(function_file), fake_string(php, "/srv/app/a.php"), 8);
    put(php, function + LAYOUT(function_first_line), 10, 4);
    put(php, function + LAYOUT(function_last_line), 20, 4);
    put(php, function + LAYOUT(function_op_count), FAKE_OP_COUNT, 4);
    put(php, function + LAYOUT(function_ops), fake_alloc(php, FAKE_OP_COUNT * LAYOUT(op_size)), 8);
    for (unsigned i = 0; i < FAKE_OP_COUNT; i++)
        put(php, fake_op(php, function, i) + LAYOUT(op_line), 10 + i, 4);

    uint64_t setup = fake_op(php, function, 0), value = fake_alloc(php, 16);
    put(php, fake_op(php, function, FAKE_CALL_OP) + LAYOUT(op_code), LAYOUT(op_do_fcall), 1);
    put(php, setup + LAYOUT(op_code), callee ? LAYOUT(op_init_fcall) : LAYOUT(op_init_dynamic_call),
        1);
    put(php, setup + LAYOUT(op_operand_type), LAYOUT(op_operand_constant), 1);
    put(php, setup + LAYOUT(op_operand), value - setup, 4);
    put(php, value + LAYOUT(value_type), LAYOUT(value_type_string), 1);
    put(php, value + LAYOUT(value_string), callee ? fake_string(php, callee) : 0, 8);
    return function;
}

/* Makes the frame at `address` one of `function`, waiting in its call. */
static inline void fake_run(struct fake_php *php, uint64_t address, uint64_t function)
{
    put(php, address + LAYOUT(frame_function), function, 8);
    put(php, address + LAYOUT(frame_op), fake_op(php, function, FAKE_CALL_OP), 8);
}

static inline uint64_t fake_call(struct fake_php *php, uint64_t function)
{
    uint64_t frame = php->stack_top;
    fake_run(php, frame, function);
    put(php, frame + LAYOUT(frame_caller), php->leaf, 8);
    put(php, frame + LAYOUT(frame_flags), php->leaf ? 0 : LAYOUT(frame_flag_top), 4);
    php->leaf = frame;
    php->stack_top += FAKE_FRAME_SIZE;
    put(php, FAKE_EXECUTOR + LAYOUT(executor_frame), frame, 8);
    put(php, FAKE_EXECUTOR + LAYOUT(executor_stack_top), php->stack_top, 8);
    return frame;
}

/* Uses the same addresses as the request before. */
static inline void fake_request(struct fake_php *php, double time)
{
    php->heap_end = FAKE_HEAP;
    php->stack_top = FAKE_STACK + 32;
    php->leaf = 0;
    put(php, FAKE_EXECUTOR + LAYOUT(executor_active), 1, 1);
    put(php, FAKE_EXECUTOR + LAYOUT(executor_stack_page), FAKE_STACK, 8);
    put(php, FAKE_EXECUTOR + LAYOUT(executor_stack_end), FAKE_HEAP, 8);
    memcpy(php->bytes + (FAKE_REQUEST - FAKE_BASE) + LAYOUT(request_time), &time, sizeof time);
}

static inline int fake_php_setup(void **state)
{
    struct fake_php *php = *state = xcalloc(1, sizeof *php);
    php->memory.read = fake_read;
    php->build = (struct php_build){
        .layout = *php_layout_find(20220829, false),
        .server = SERVER_FASTCGI,
        .arch = &arch_x86_64,
        .globals = {.executor = FAKE_EXECUTOR, .sapi = FAKE_REQUEST},
        .execute_ex = {.address = 0x400000, .size = 0x1000},
    };
    php->thread =
        php_thread_new(&php->build, php->build.globals, &php->memory, &(struct php_options){0});
    fake_request(php, 1000);
    return 0;
}

static inline int fake_php_teardown(void **state)
{
    struct fake_php *php = *state;
    php_thread_free(php->thread);
    free(php);
    return 0;
}

#define FAKE_TEST(name) cmocka_unit_test_setup_teardown(name, fake_php_setup, fake_php_teardown)
