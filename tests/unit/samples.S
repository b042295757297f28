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

/* The same, where gcc makes the second error out of the first. */
function adds
	mov $-9, %eax
	test %edi, %edi
	jz adds_out
	add $8, %eax
	test %esi, %esi
	at adds_check, jz adds_out
	xor %eax, %eax
	at adds_out, ret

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
	test %esi, %esi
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
	test %esi, %esi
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
	at masked_check, neg %rdi
	sbb %eax, %eax
	and $-14, %eax
1:	ret

function moved
	mov $-22, %edx
	xor %eax, %eax
	at moved_check, test %edi, %edi
	cmovz %edx, %eax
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

/* The same error by either way of the last branch. */
function one_error
	test %esi, %esi
	at one_check, jz one_fail
	xor %eax, %eax
	ret
	at one_fail, cmp $2, %edi
	at one_noise, je one_again
	mov $-2, %eax
	ret
	at one_again, mov $-2, %eax
	ret

/* An earlier check that the calls below all pass, and that is not to be blamed. */
.macro bystander
	test %edi, %edi
	jz helper
.endm

/* err = -EINVAL; if (bad) goto out; helper(&err); out: return err; */
function escapes
	bystander
	sub $24, %rsp
	movl $-22, 8(%rsp)
	test %esi, %esi
	at escapes_check, jnz escapes_out
	lea 8(%rsp), %rdi
	at escapes_call, call helper
	at escapes_out, mov 8(%rsp), %eax
	add $24, %rsp
	ret

/* The same, but the pointer is stored through. */
function aliased
	bystander
	sub $24, %rsp
	lea 8(%rsp), %rax
	mov %rax, (%rdx)
	movl $-22, 8(%rsp)
	mov (%rcx), %rax
	mov %esi, (%rax)
	mov 8(%rsp), %eax
	add $24, %rsp
	ret

/* Here %rbp points to data, and then to other data. */
function two_structures
	bystander
	movl $-22, 8(%rbp)
	mov %rsi, %rbp
	mov 8(%rbp), %eax
	ret

function frame_pointer
	push %rbp
	mov %rsp, %rbp
	sub $32, %rsp
	test %edi, %edi
	at frame_check, jz frame_ok
	movl $-22, -32(%rbp)
	lea -16(%rbp), %rdi
	at frame_call, call helper
	at frame_back, mov -32(%rbp), %eax
	leave
	ret
	at frame_ok, xor %eax, %eax
	leave
	ret

/* After the push, (%rsp) is another slot, and the error is at 8(%rsp). */
.macro pushes name, offset
function \name
	test %edi, %edi
	at \name\()_check, jz 1f
	movl $-22, (%rsp)
	push %rsi
	mov \offset(%rsp), %eax
	pop %rsi
	ret
1:	xor %eax, %eax
	ret
.endm
	pushes pushed_over, 0
	pushes pushed_past, 8

/* The check's other way has states that differ in little, at neighbouring addresses. */
.irp nops, 0, 1, 2, 3, 4, 5, 6, 7
	.balign 8, 0xcc
function shifted\nops
	.fill \nops, 1, 0x90
	bystander
	mov $-22, %ebx
	test %esi, %esi
	at shifted\nops\()_check, jz 2f
	mov %ebx, %eax
	ret
2:	test %ebx, %ebx
	clc
	xor %eax, %eax
	ret
.endr

/* if (bad) err = -EINVAL; else err = 0; return count ?: err; */
function recovers
	xor %eax, %eax
	test %edi, %edi
	jz 1f
	mov $-22, %eax
1:	cmpl $0, (%rsi)
	at recovers_test, jz recovers_out
	mov $1, %eax
	at recovers_out, ret

/* err = -ESRCH; if (p) use(p); if (!p) return err; */
function tests_twice
	mov $-3, %eax
	test %rbx, %rbx
	at twice_first, jz twice_again
	mov (%rbx), %ecx
	at twice_again, test %rbx, %rbx
	at twice_second, jz twice_out
	xor %eax, %eax
	at twice_out, ret

/* if (op == 1) lock(); if (found && op == 1) return -EEXIST; as gcc lays a switch out. */
function switches
	cmp $1, %edi
	jne 1f
	nop
1:	cmpl $0, (%rsi)
	at switches_check, je 2f
	test %edx, %edx
	at switches_noise, jz switches_again
	nop
	at switches_again, cmp $1, %edi
	jne 2f
	mov $-17, %eax
	ret
2:	xor %eax, %eax
	ret

/* ok = x == 1; ...; if (!ok) return -EPERM; with the first test made by a branch. */
function flagged
	xor %ebx, %ebx
	cmp $1, %edi
	at flag_check, jne flag_noise
	mov $1, %ebx
	at flag_noise, test %esi, %esi
	at flag_cleanup, jz flag_test
	nop
	at flag_test, test %ebx, %ebx
	at flag_branch, jz flag_fail
	xor %eax, %eax
	ret
	at flag_fail, mov $-1, %eax
	ret

/* if (!is_allowed()) return -EPERM; */
function asks
	at asks_call, call is_allowed
	at asks_back, test %al, %al
	at asks_check, jz asks_fail
	xor %eax, %eax
	ret
	at asks_fail, mov $-1, %eax
	ret
function is_allowed
	cmpl $0, (%rdi)
	at allowed_check, jz allowed_no
	mov $1, %eax
	ret
	at allowed_no, xor %eax, %eax
	at allowed_jump, jmp allowed_ret
	int3
	at allowed_ret, ret

/* if (inner()) return -EINVAL; */
function replaces
	at replaces_call, call inner
	at replaces_back, test %eax, %eax
	jz 1f
	mov $-22, %eax
1:	ret

/* The callee is given the error, and hands it back. */
function hands_over
	at hands_call, call inner
	at hands_back, movslq %eax, %rdi
	at hands_again, call identity
	at hands_done, ret
function identity
	mov %rdi, %rax
	at identity_ret, ret

function dispatches
	bystander
	at dispatch_call, call *%rsi
	at dispatch_back, ret
function unsupported
	mov $-95, %eax
	at unsupported_ret, ret

/* The error is loaded before a call that is longer than any history. */
function loads_early
	mov $-9, %rbx
	call helper
	at early_back, cmpl $0, (%r12)
	at early_check, jz early_out
	xor %ebx, %ebx
	at early_out, mov %rbx, %rax
	ret

/* As preempt_enable() does, the cleanup may call a function that keeps every register. */
function preempts
	test %edi, %edi
	jz 2f
	mov $-22, %eax
	decl %gs:8
	at preempts_cleanup, jnz preempts_out
	call helper
	at preempts_out, ret
2:	xor %eax, %eax
	ret

/* The other way calls plain C, with the error still in the result's register. */
function hooked_helper
	.nops 5
	ret
function calls_over
	mov $-9, %eax
	test %edi, %edi
	at calls_over_check, jz calls_over_out
	call hooked_helper
	at calls_over_out, ret

/* One way of the cleanup loads the error again, and the other returns an older copy of it. */
function reloads
	mov $-22, %ebx
	jz reloads_jump
	mov (%rsi), %ebx
	at reloads_jump, jmp reloads_start
	at reloads_start, cmpl $0, (%rdi)
	jz 1f
	mov $-22, %eax
	ret
1:	mov %ebx, %eax
	ret

/* The other "error" is -EIOCBQUEUED, which says that the work has begun. */
function queues
	bystander
	test %esi, %esi
	jz 1f
	mov $-22, %eax
	ret
1:	mov $-529, %eax
	ret

function wrapper
	at wrapper_jump, jmp one_error
function forwards
	call inner
	cltq
	ret
function two_callees
	call inner
	mov %eax, %ebx
	test %eax, %eax
	jnz two_callees_cleanup
	call one_error
	mov %eax, %ebx
	at two_callees_cleanup, call helper
	at two_callees_back, mov %ebx, %eax
	ret
function interrupt
	at interrupt_ret, iretq

/* The cleanup is a loop, which may go round any number of times. */
function cleans_up
	xor %ebx, %ebx
	test %edi, %edi
	at cleans_check, jz cleans_loop
	mov $-22, %ebx
	at cleans_loop, dec %esi
	at cleans_again, jnz cleans_loop
	mov %ebx, %eax
	ret

/* if (a && b) the result is loaded from memory. */
function both
	at both_a, jz both_second
	nop
	at both_second, nop
	at both_b, jc both_end
	nop
	at both_end, mov (%rsi), %eax
	ret

/* Clones */

function dropped.isra.0
	ret
function tested.isra.0
	ret
function handed_on.part.0
	ret
function uncalled.isra.0
	ret
function calls_clones
	call dropped.isra.0
	test %ebx, %ebx
	jz 1f
	mov %ebx, %eax
	ret
1:	call tested.isra.0
	mov %rbx, %rdi
	test %eax, %eax
	jmp handed_on.part.0

function end_of_text
	.zero 512

	.data
	.quad 0
	.section .note.GNU-stack, "", @progbits
