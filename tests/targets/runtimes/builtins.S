/* The ways in which V8's builtins make, drop and do without frames, for check-steps to go through.
 * Like them, it has no unwind tables. */
#define FUNCTION(name) .globl name; .type name, @function; name
#define END(name) int3; .size name, . - name

    .text
FUNCTION(_start):
    xor %ebp, %ebp
    call node_module_register
    mov $60, %eax
    xor %edi, %edi
    syscall
END(_start)
    .skip 128, 0xcc

/* Its name makes the program pass for Node. */
FUNCTION(node_module_register):
    push %rbp
    mov %rsp, %rbp
    lea pops_argument(%rip), %rcx
    push $0
    call drops_frame
    push $0
    call replaces_argument
    sub $16, %rsp
    call returns /* it leaves its return address below sp */
    add $16, %rsp
    lea pops_two_arguments(%rip), %rcx
    push $0
    call adds_argument
    call makes_frame_late
    call calls_without_frame
    mov %rbp, %rsp
    pop %rbp
    ret
END(node_module_register)

FUNCTION(pops_argument):
    xor %eax, %eax
    ret $8
END(pops_argument)

FUNCTION(pops_two_arguments):
    ret $16
END(pops_two_arguments)

FUNCTION(drops_frame):
    push %rbp
    mov %rsp, %rbp
    push $0x22
    mov (%rbp), %rbp
    add $16, %rsp
    jmp *%rcx
END(drops_frame)

/* Only a path that isn't taken makes a frame. */
FUNCTION(replaces_argument):
    test %rcx, %rcx
    jnz 1f
    push %rbp
    mov %rsp, %rbp
    int3
1:  mov %rcx, 8(%rsp)
    jmp *%rcx
END(replaces_argument)

FUNCTION(returns):
    ret
END(returns)

/* For a moment, the word on top of the stack is one that an earlier call has left. */
FUNCTION(adds_argument):
    mov $8, %eax
    mov (%rsp), %rdx
    xor %esi, %esi
    sub %rax, %rsp
    mov %rdx, (%rsp,%rsi,8)
    jmp *%rcx
END(adds_argument)

/* Its frame holds an old return address. */
FUNCTION(makes_frame_late):
    jmp 1f
    .skip 300, 0xcc
1:  push %rbp
    mov %rsp, %rbp
    push 8(%rbp)
    push $0
    call returns
    mov %rbp, %rsp
    pop %rbp
    ret
END(makes_frame_late)

/* So does a builtin that calls the write barrier. */
FUNCTION(calls_without_frame):
    test %rsp, %rsp
    jnz 1f
    push %rbp
    mov %rsp, %rbp
    int3
1:  push %rbx
    call returns
    pop %rbx
    ret
END(calls_without_frame)

    .section .note.GNU-stack, "", @progbits
