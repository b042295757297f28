/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a made-up kernel, with a table of its labels. It is read, and never run. */

.macro label name, is_function=0
	.pushsection .data
	.quad .Lname\@, \name - sample_text, \is_function
	.section .rodata.names, "a"
.Lname\@: .asciz "\name"
	.popsection
\name:
.endm

.macro function name
	label \name, 1
.endm

/* An instruction with a label. */
.macro at name, instruction:vararg
	label \name
	\instruction
.endm

	.globl sample_text, sample_labels
	.data
sample_labels:
	.section .rodata
sample_text:

function __x86_return_thunk
	ret
function __x86_indirect_thunk_rax
	at thunk_call, call thunk_land
	int3
	at thunk_land, mov %rax, (%rsp)
	at thunk_ret, ret
function __stack_chk_fail
	ud2
function helper
	at helper_ret, ret
function caller
	at the_call, call *%rax
	at thunked_call, call __x86_indirect_thunk_rax
	at after_call, ret

/* Exits */

function three_exits
	test %edi, %edi
	jz 1f
	at exit1, ret
	int3
1:	ud2
	nopl 0(%rax, %rax)	/* a jump label, which may lead to the cold part */
	at exit2, jmp __x86_return_thunk
	.nops 7
function three_exits.cold
	jz 1b
	at exit3, rep ret
	call __stack_chk_fail
	.zero 16

function five_exits
	.rept 5
	ret
	.endr
function tail_call
	jz 1f
	ret
1:	jmp helper
function conditional_tail_call
	jz helper
	ret
function thunk_tail_call
	jmp __x86_indirect_thunk_rax
function jump_table
	notrack jmp *%rax
	ret
function probed
	nop
	int3
	ret
function probed_after_return
	jz 1f
	ret
1:	int3
	ret
function inline_retpoline
	call 1f
1:	ret
function runs_on
	ret
	inc %eax
function never_returns
1:	jmp 1b

/* Deciding branches */

/* The error is loaded before its check, and the cleanup has branches of its own. */
function preloaded
	mov $-1, %ebx
	test %edi, %edi
	at pre_check, jz pre_out
	mov $-22, %ebx
	test %esi, %esi
	at pre_check2, jnz pre_work
	at pre_out, test %edx, %edx
	at pre_cleanup, jz pre_done
	mov %ebx, 8(%rsp)
	at pre_call, call helper
	at pre_back, mov 8(%rsp), %ebx
	at pre_done, sub %gs:0x28, %rcx
	jne 1f
	mov %ebx, %eax
	jmp __x86_return_thunk
1:	call __stack_chk_fail
	at pre_work, xor %ebx, %ebx
	at pre_worked, jmp pre_out

/* The caller only hands on the callee's error. */
function outer
	at outer_call, call inner
	at outer_back, test %eax, %eax
	at outer_check, js outer_fail
	xor %eax, %eax
	at outer_fail, ret
function inner
	test %edi, %edi
	at inner_check, jz inner_fail
	xor %eax, %eax
	ret
	at inner_fail, mov $-12, %eax
	at inner_ret, ret

/* The last branch only chooses between two errors. */
function two_errors
	at two_check, jz two_fail
	xor %eax, %eax
	ret
	at two_fail, cmp $2, %edi
	at two_choice, je two_enoent
	mov $-22, %eax
	ret
	at two_enoent, mov $-2, %eax
	ret

function computed
	at computed_check, jz computed_ok
	xor %eax, %eax
	cmp $1, %edi
	sete %al
	lea -22(%rax, %rax, 4), %eax
	ret
	at computed_ok, xor %eax, %eax
	ret

function masked
	jz 1f
	neg %rdi
	at masked_choice, sbb %eax, %eax
	and $-14, %eax
1:	ret

function moved
	mov $-22, %edx
	xor %eax, %eax
	test %edi, %edi
	at moved_choice, cmovz %edx, %eax
	ret

/* The result comes from memory, so only a comparison can tell. */
function loaded
	at loaded_noise, jc loaded_second
	nop
	at loaded_second, test %edi, %edi
	at loaded_check, jz loaded_fail
	nop
	at loaded_fail, mov (%rsi), %eax
	at loaded_ret, ret

function end_of_text
	.zero 512

	.data
	.quad 0
	.section .note.GNU-stack, "", @progbits
