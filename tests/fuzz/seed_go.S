/* Built into the fuzzer's seeds, with -DFORMAT=16, 18 or 20: Go's table for four small functions. A
 * real program's is too large for random changes to hit the functions that are asked about. */
#if FORMAT == 16
#define MAGIC 0xfffffffa
#define ADDRESS(at) .quad at
#define OFFSET .quad
#else
#define MAGIC (0xfffffff0 + FORMAT / 20)
#define ADDRESS(at) .long at - _start
#define OFFSET .long
#endif

	.text
	.globl _start
_start:	call work
	.balign 64
work:	call systemstack
	.skip 27
	call systemstack
	.balign 64
closure: .skip 64
systemstack: .skip 64
end:

	.macro record function, frame_sizes, flags=0
	.balign 8
\function\()_record:
	ADDRESS(\function)
	.long \function\()_name - names, 0, 0
	.long \frame_sizes - programs, file_numbers - programs, lines - programs, 3, 0
#if FORMAT == 20
	.long 7
#endif
	.byte 0, \flags, 0, 4
	.long 0, 0, inlining - programs
#if FORMAT == 16
	.balign 8
	.quad 0, 0, 0, inlined_calls
#else
	.long -1, -1, -1, 0
#endif
	.endm

	.section .gopclntab, "a"
	.balign 8
header:	.long MAGIC
	.byte 0, 0, 1, 8
	.quad 4, 1
#if FORMAT > 16
	.quad 0
#endif
	.quad names - header, units - header, files - header, programs - header, functions - header
names:
_start_name: .asciz "main.main"
work_name: .asciz "main.work"
closure_name: .asciz "main.work.func1"
systemstack_name: .asciz "runtime.systemstack"
units:	.long 0
files:	.asciz "/main.go"
programs: .byte 0
framed:	.byte 2, 4, 48, 60, 0
frameless: .byte 2, 64, 0
file_numbers: .byte 2, 64, 0
lines:	.byte 16, 16, 2, 48, 0
inlining: .byte 0, 40, 2, 24, 0
inlined_calls:
	.skip 12 - 8 * (FORMAT / 20)
	.long work_name - names, 8, 3
	.balign 8
functions:
	.irp function, _start, work, closure, systemstack
	ADDRESS(\function)
	OFFSET \function\()_record - functions
	.endr
	ADDRESS(end)
	record _start, framed
	record work, framed
	record closure, framed
	record systemstack, frameless, 2

	.section .noptrdata, "aw"
	.quad header, names
	.skip 20 * 8
	.quad _start
	.skip (FORMAT - 3) * 8
	.quad inlined_calls

	.section .go.buildinfo, "aw"
	.quad 0
