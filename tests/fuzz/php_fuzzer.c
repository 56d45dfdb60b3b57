/* A libFuzzer target for PHP's memory. It starts from a sound stack; the input is a list of changes
 * to that, and of reads, some of which the next changes happen during. */
#include "../unit/fake_php.h"
#include "base/cursor.h"
#include "fuzzer.h"

enum { DEPTH = 6, AREA_SIZE = 4096 };

enum action { WRITE_NUMBER, WRITE_POINTER, READ, READ_HELD, READ_RACING, READ_COPY, ACTIONS };

struct step {
    uint8_t action, size;
    uint16_t place;
    uint64_t value;
} __attribute__((packed));

static struct cursor steps;

static uint64_t address_of(uint16_t place)
{
    static const uint64_t areas[] = {FAKE_EXECUTOR, FAKE_REQUEST, FAKE_STACK, FAKE_HEAP};
    return areas[place / AREA_SIZE % ARRAY_SIZE(areas)] + place % AREA_SIZE;
}

static void change(struct fake_php *php, struct step step)
{
    if (step.action % ACTIONS == WRITE_POINTER)
        put(php, address_of(step.place & ~7), address_of(step.value & 0xfff8), sizeof step.value);
    else
        put(php, address_of(step.place), step.value, 1U << step.size % 4);
}

static void change_during_read(struct fake_php *php)
{
    if (steps.rest.size)
        change(php, cursor_read(&steps, struct step));
}

static void touch_variables(const struct php_variables *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        touch(variables->items[i].name);
        touch(variables->items[i].text);
        touch(variables->items[i].detail);
        touch_variables(&variables->items[i].properties);
    }
}

static void read_stack(struct fake_php *php, enum action action, uint64_t value)
{
    struct registers registers = {.known = UINT16_MAX};
    for (size_t i = 0; i < ARRAY_SIZE(registers.values); i++)
        registers.values[i] = address_of((uint16_t)(value >> i % 4 * 16));
    struct php_stack stack;
    php->after_span = action == READ_RACING ? change_during_read : NULL;
    if (action == READ_COPY) {
        struct copy_plan plan = {0};
        php_thread_plan_copy(php->thread, &plan);
        php_thread_read_copy(php->thread, &php->memory, &registers, &stack);
    } else if (action == READ_HELD) {
        php_thread_read(php->thread, PHP_HELD_STILL, &registers, &stack);
    } else {
        php_thread_read(php->thread, PHP_MAY_BE_RUNNING, NULL, &stack);
    }
    for (size_t i = 0; i < stack.frame_count; i++) {
        touch(stack.frames[i].function);
        touch(stack.frames[i].file);
        if (stack.frames[i].values) {
            touch_variables(&stack.frames[i].values->arguments);
            touch_variables(&stack.frames[i].values->locals);
        }
    }
    touch(stack.request.method);
    touch(stack.request.script);
    touch(stack.request.uri);
    touch(stack.request.path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *state;
    fake_php_setup(&state);
    struct fake_php *php = state;
    php_thread_free(php->thread);
    php->thread = php_thread_new(&php->build, php->build.globals, &php->memory,
                                 &(struct php_options){.arguments = true, .locals = true});
    put(php, FAKE_REQUEST + LAYOUT(request_method), fake_text(php, "GET"), 8);
    put(php, FAKE_REQUEST + LAYOUT(request_script), fake_text(php, "/srv/app/a.php"), 8);
    fake_call(php, fake_function(php, NULL, "f"));
    for (int i = 0; i < DEPTH; i++)
        fake_call(php, fake_function(php, i % 3 ? "{closure}" : "f", NULL));

    for (steps = (struct cursor){.rest = {(const char *)data, size}}; steps.rest.size;) {
        struct step step = cursor_read(&steps, struct step);
        if (steps.overrun)
            break;
        if (step.action % ACTIONS < READ)
            change(php, step);
        else
            read_stack(php, step.action % ACTIONS, step.value);
    }
    read_stack(php, READ, 0);
    fake_php_teardown(&state);
    return 0;
}
