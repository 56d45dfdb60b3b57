/* The frames for frames.c that a compiler wouldn't make. */
	.text

.macro function name
	.globl \name
	.type \name, %function
\name:
.endm

/* A function that keeps its frame's base in `register`. It then realigns sp, so that the frame
 * can't be unwound without that register. It signs its return address with the second key. */
.macro based_on register, callee
function based_on_\register
	.cfi_startproc
	.cfi_b_key_frame
	hint #27 /* pacibsp */
	.cfi_negate_ra_state
	stp \register, x30, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
	.cfi_offset \register, -16
	.cfi_offset x30, -8
	mov \register, sp
	.cfi_def_cfa_register \register
	sub x9, sp, #200
	and sp, x9, #-64
	bl \callee
	brk #0
	.cfi_endproc
	.size based_on_\register, . - based_on_\register
.endm

	based_on x29, based_on_x19
	based_on x19, based_on_x20
	based_on x20, based_on_x27
	based_on x27, based_on_x28
	based_on x28, parked

.macro call_parked
	.cfi_startproc
	str x30, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
	.cfi_offset x30, -16
	bl parked
	brk #0
	.cfi_endproc
.endm

function past_symbol_end
	b 1f
	.size past_symbol_end, . - past_symbol_end

function ends_early
	ret
	.size ends_early, . - ends_early
1:	call_parked

function without_size
	call_parked

function without_tables
	mov x29, #0
	sub sp, sp, #48
	bl parked
	brk #0
	.size without_tables, . - without_tables

/* As GCC does, it puts the frame record at the frame's bottom. */
function with_frame_pointer
	stp x29, x30, [sp, #-64]!
	mov x29, sp
	bl parked
	brk #0
	.size with_frame_pointer, . - with_frame_pointer

	.section .note.GNU-stack, "", %progbits
