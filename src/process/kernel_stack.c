#include "process/kernel_stack.h"

#include <unistd.h>

#include "process/task.h"

void kernel_stack_deinit(struct kernel_stack *stack)
{
    vector_deinit(&stack->addresses);
    buffer_deinit(&stack->text);
}

void kernel_stack_clear(struct kernel_stack *stack)
{
    stack->addresses.count = stack->text.size = 0;
}

void kernel_stack_read(pid_t pid, pid_t tid, struct kernel_stack *stack)
{
    if (task_read_file(pid, tid, "stack", &stack->text) != 0)
        stack->text.size = 0;
}

bool kernel_stack_is_readable(void)
{
    struct kernel_stack own = {0};
    kernel_stack_read(getpid(), getpid(), &own);
    bool readable = own.text.size > 0;
    kernel_stack_deinit(&own);
    return readable;
}
