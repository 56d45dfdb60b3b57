/* A 32-bit program that needs no 32-bit libraries: it prints "ready" and waits. */
	.globl _start
_start:
	mov $27, %eax /* alarm */
	mov $120, %ebx
	int $0x80
	mov $4, %eax /* write */
	mov $1, %ebx
	mov $message, %ecx
	mov $6, %edx
	int $0x80
1:	mov $29, %eax /* pause */
	int $0x80
	jmp 1b

message:
	.ascii "ready\n"

	.section .note.GNU-stack, "", @progbits
