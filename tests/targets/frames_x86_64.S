/* The frames for frames.c that a compiler wouldn't make. */
	.text

.macro function name
	.globl \name
	.type \name, @function
\name:
.endm

/* A function that keeps its frame's base in `register`. It then realigns sp, so that the frame
 * can't be unwound without that register. */
.macro based_on register, callee
function based_on_\register
	.cfi_startproc
	push %\register
	.cfi_adjust_cfa_offset 8
	.cfi_offset %\register, -16
	mov %rsp, %\register
	.cfi_def_cfa_register %\register
	sub $200, %rsp
	and $-64, %rsp
	call \callee
	ud2
	.cfi_endproc
	.size based_on_\register, . - based_on_\register
.endm

	based_on rbp, based_on_rbx
	based_on rbx, based_on_r12
	based_on r12, based_on_r13
	based_on r13, based_on_r14
	based_on r14, based_on_r15
	based_on r15, parked

.macro call_parked
	.cfi_startproc
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	call parked
	ud2
	.cfi_endproc
.endm

function past_symbol_end
	jmp 1f
	.size past_symbol_end, . - past_symbol_end

function ends_early
	ret
	.size ends_early, . - ends_early
1:	call_parked

function without_size
	call_parked

/* Nor do its instructions tell the size of its frame. */
function without_tables
	xor %ebp, %ebp
	mov $40, %eax
	sub %rax, %rsp
	call parked
	ud2
	.size without_tables, . - without_tables

function with_frame_pointer
	push %rbp
	mov %rsp, %rbp
	sub $48, %rsp
	call parked
	ud2
	.size with_frame_pointer, . - with_frame_pointer

	.section .note.GNU-stack, "", @progbits
